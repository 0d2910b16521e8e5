"""Progress with an estimate of the time left, on standard error."""

import sys
from collections.abc import Iterable, Iterator
from functools import cache
from threading import RLock
from time import monotonic
from typing import Any, TypeVar

Item = TypeVar("Item")

_BAR_DELAY_SECONDS = 0.5
_LOG_INTERVAL_SECONDS = 30.0
_LOG_FORMAT = "{desc}: {percentage:.0f}% after {elapsed}, {remaining} left"
_BAR_FORMAT = "{desc}: {percentage:3.0f}% |{bar}| {elapsed}, {remaining} left"


def track_progress(
    items: Iterable[Item], label: str, done: int, total: int, show: bool | None
) -> Iterator[Item]:
    """Yield `items`, and report progress.

    Args:
        items: The remaining items.
        label: The name of the step.
        done: The number of items finished earlier.
        total: The number of all items.
        show: True shows a bar, and False nothing. With None, a terminal gets a bar after a short delay, and
            a log gets a line at intervals.
    """
    if show is False or sys.stderr is None:
        yield from items
    elif show or sys.stderr.isatty() or "ipykernel" in sys.modules:
        delay = 0 if show else _BAR_DELAY_SECONDS
        options = {"delay": delay, "leave": False, "bar_format": _BAR_FORMAT}
        with _get_bar_class()(desc=label, initial=done, total=total, **options) as bar:
            for item in items:
                bar.update()
                yield item
    else:
        yield from _log_progress(items, label, done, total)


def _log_progress(items: Iterable[Item], label: str, done: int, total: int) -> Iterator[Item]:
    start = first = last = monotonic()
    for index, item in enumerate(items):
        now = monotonic()
        if not index:  # the first block may have waited for the compiler, so the rate is measured after it
            first = last = now
        elif now - last >= _LOG_INTERVAL_SECONDS:
            last, options = now, {"prefix": label, "rate": index / (now - first), "bar_format": _LOG_FORMAT}
            line = _get_bar_class().format_meter(done + index + 1, total, now - start, **options)
            print(line, file=sys.stderr, flush=True)
        yield item


@cache
def _get_bar_class() -> Any:
    from tqdm import tqdm

    class Bar(tqdm):
        # tqdm's monitor thread and semaphore would outlive the run, and R's mclapply forks after it.
        monitor_interval = 0
        _lock = RLock()

    return Bar
