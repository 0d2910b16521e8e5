"""Response times of the report in Chromium, for a genome with a thousand called edges."""

import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter

from benchmarks.common import QUICK, print_table
from regulag.report import write_report
from tests.report.browser import open_browser, wait_for_layout
from tests.report.examples import build_genome, format_ensembl_id

# Milliseconds from the event until the graph is laid out and the next frame has been painted.
_MEASURE_RESPONSE = """async ([selector, value]) => {
  const element = document.querySelector(selector), start = performance.now();
  if (value === null) element.click();
  else Object.assign(element, { value }).dispatchEvent(new Event("input", { bubbles: true }));
  while (document.getElementById("network").ariaBusy === "true") await new Promise(setTimeout);
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return performance.now() - start;
}"""
_ACTIONS = {
    "Search for a regulator": ("#search", format_ensembl_id(1)),
    "Search for a pair": ("#search", f"{format_ensembl_id(1)}, {format_ensembl_id(30)}"),
    "Search for part of a name": ("#search", "0002"),
    "Search for a misspelt gene": ("#search", format_ensembl_id(1).replace("MUS", "MSU")),
    "Click a regulator": ("#regulators-table tr:nth-child(3) button.gene", None),
    "Click an edge": ("#edges-table tbody tr:nth-child(5)", None),
    "Click a header to sort": ("#edges-table th:nth-child(3)", None),
    "Click Called only": ("#called-only", None),
}


def measure_action(page, selector: str, value: str | None) -> float:
    page.evaluate(_MEASURE_RESPONSE, ["#clear", None])
    return page.evaluate(_MEASURE_RESPONSE, [selector, value])


def main() -> None:
    net, data = build_genome(200 if QUICK else 15_000)
    with tempfile.TemporaryDirectory() as directory, open_browser() as context:
        path, page = Path(directory) / "report.html", context.new_page()
        write_report(net, path, data=data)
        start = perf_counter()
        page.goto(path.as_uri())
        wait_for_layout(page)
        rows = [
            {
                "action": f"Open the page ({path.stat().st_size / 1e6:.0f} MB)",
                "median, ms": 1000 * (perf_counter() - start),
            }
        ]
        page.locator("#explore").scroll_into_view_if_needed()
        for name, action in _ACTIONS.items():
            times = [measure_action(page, *action) for _ in range(1 if QUICK else 7)]
            rows.append({"action": name, "median, ms": median(times), "slowest, ms": max(times)})
    print_table(f"The report of {len(net.genes):,} genes and {len(net.called):,} called edges", rows)


if __name__ == "__main__":
    main()
