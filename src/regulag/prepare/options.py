"""The keywords of `regulag.infer`, validated once into frozen objects that every stage receives."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from inspect import signature
from os import PathLike
from typing import Any

from regulag import priors
from regulag._utils.formatting import format_names, format_option
from regulag._utils.validation import validate_number
from regulag.errors import InputError
from regulag.io.expression.reader import read
from regulag.network import Network
from regulag.network.gene_matching import GENE_ID_SEPARATOR, get_gene_ids
from regulag.parallel.executors import open_workers
from regulag.parallel.runner import Runner
from regulag.pp.cells import validate_bin_count
from regulag.pp.genes import validate_change_filter


@dataclass(frozen=True)
class ReadOptions:
    """The inputs besides the expression data, and how to read them. `regulag.infer` documents the fields."""

    layer: str | None = None
    samples: Any = None
    regulators: Any = None
    targets: Any = None
    steady_state: Any = None
    prior: Any = None
    organism: str | None = None
    annotation: Any = None
    read_options: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        if self.organism is not None:
            priors.get_organism(self.organism)
        valid = [name for name in signature(read).parameters if name != "path"]
        if unknown := [name for name in self.read_options or {} if name not in valid]:
            raise InputError(f"read_options has {format_names(unknown)}. Valid keys: {', '.join(valid)}.")


@dataclass(frozen=True)
class DesignOptions:
    """How samples map to times and series. `regulag.infer` documents the fields."""

    time: str | list[str] | None = "time"
    series: str | list[str] | None = None
    time_unit: str | None = None
    time_labels: Any = None
    baseline: str | bool | None = None
    cells: bool | None = None
    n_bins: int | None = None
    batch: str | list[str] | None = None

    def __post_init__(self) -> None:
        _validate_switch("cells", self.cells)
        validate_bin_count(self.n_bins)


@dataclass(frozen=True)
class PreprocessOptions:
    """Normalisation and gene filters. `regulag.infer` documents the fields."""

    normalize: bool | None = None
    min_count: float | None = None
    changing: float | None = None
    top_genes: int | None = None

    def __post_init__(self) -> None:
        _validate_switch("normalize", self.normalize)
        validate_change_filter(self.changing, self.top_genes)
        if self.min_count is not None:
            validate_number("min_count", self.min_count)

    @property
    def filters_by_change(self) -> bool:
        """Whether genes are selected by their change over time."""
        return self.changing is not None or self.top_genes is not None


_SIDE_INPUTS = ("regulators", "targets", "steady_state", "prior", "organism", "annotation")
_OPTION_GROUPS = (ReadOptions, DesignOptions, PreprocessOptions)
DATA_KEYWORDS = tuple(entry.name for group in _OPTION_GROUPS for entry in fields(group))


@dataclass(frozen=True)
class DataOptions:
    """All options that determine the `TimeCourse`.

    Attributes:
        read: The options of `load_inputs`.
        design: The options of `resolve_design`.
        preprocess: The options of `normalize_counts` and `select_genes`.
    """

    read: ReadOptions
    design: DesignOptions
    preprocess: PreprocessOptions

    @classmethod
    def from_keywords(cls, **keywords: Any) -> DataOptions:
        """Validate `keywords`, which are those of `regulag.infer` that `DATA_KEYWORDS` lists."""
        if unknown := sorted(set(keywords) - set(DATA_KEYWORDS)):
            raise InputError(
                f"There is no option {format_names(unknown)}. Valid keywords: {', '.join(DATA_KEYWORDS)}."
            )
        groups: list[Any] = [
            group(**{entry.name: keywords[entry.name] for entry in fields(group) if entry.name in keywords})
            for group in _OPTION_GROUPS
        ]
        return cls(*groups)

    @classmethod
    def from_network(cls, net: Network | None, **overrides: Any) -> DataOptions:
        """Return the options that prepare the time course of `net` again, without opening its other inputs.

        Args:
            net: A network with `info["options"]`, or None for the defaults.
            **overrides: Keywords that replace the recorded ones, unless they are None.
        """
        record = {} if net is None else net.info.get("options", {})
        keywords = {k: v for k, v in record.items() if k in DATA_KEYWORDS and k not in _SIDE_INPUTS}
        overrides = {name: value for name, value in overrides.items() if value is not None}
        read_options = dict(record.get("read_options") or {})
        if "steady_state" in record:
            read_options.pop("knockouts", None)
        if net is not None and {"regulators", "organism", "prior"} & set(record):
            # Listed genes are exempt from the gene filters. The regulators alone may all be unmeasured.
            keywords["regulators"] = [
                *(net.candidate_regulators or net.genes),
                *(net.candidate_targets or []),
            ]
        if net is not None and "annotation" in record and (ids := get_gene_ids(net.gene_table)) is not None:
            ids = ids.dropna().str.split(GENE_ID_SEPARATOR).explode()
            keywords["annotation"] = dict(zip(ids, ids.index, strict=True))
        overrides["read_options"] = read_options | overrides.get("read_options", {})
        return cls.from_keywords(**keywords | overrides)

    def without_prior(self) -> DataOptions:
        """Return the options with `prior=False`, for methods that use no prior."""
        return replace(self, read=replace(self.read, prior=False))


@dataclass(frozen=True)
class RunOptions:
    """Where methods run, and their seed. `regulag.infer` documents the fields."""

    n_jobs: int | None = None
    executor: Any = None
    progress: bool | None = None
    seed: int = 0
    checkpoint: str | PathLike[str] | None = None

    def __post_init__(self) -> None:
        Runner(n_jobs=self.n_jobs, seed=self.seed)  # validates both before any file is read

    @contextmanager
    def open_runner(self) -> Iterator[Runner]:
        """Yield a `Runner` whose workers stay open until the context exits."""
        runner = Runner(
            n_jobs=self.n_jobs, seed=self.seed, progress=self.progress, checkpoint_directory=self.checkpoint
        )
        with open_workers(self.executor, runner.n_jobs) as runner.workers:
            yield runner


def _validate_switch(name: str, value: Any) -> None:
    if value not in (None, True, False):
        raise InputError(f"Set {format_option(name)} to true or false, not {value!r}.")
