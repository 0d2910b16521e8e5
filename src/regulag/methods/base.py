"""The method interface: a frozen dataclass of validated parameters with a `run` function."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from types import NoneType
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, get_args, get_origin, get_type_hints

from regulag._utils.formatting import format_names
from regulag._utils.validation import validate_choice, validate_integer, validate_number
from regulag.errors import InputError

if TYPE_CHECKING:
    from regulag._utils.typing import Columns
    from regulag.parallel import Runner
    from regulag.timecourse import TimeCourse


@dataclass(frozen=True)
class Findings:
    """The result of a method. Genes are indices into `TimeCourse.genes`.

    Args:
        edges: The columns `source`, `target`, `score` and `called`, and optionally `sign`, `lag` (NaN if
            unknown) and others.
        genes: Columns with one value per gene.
        fitted: JSON values estimated from the data, such as thresholds.
        notes: Messages for the user, such as why no edge is called.
        added_genes: The names of unmeasured regulators, whose indices follow those of `TimeCourse.genes`.
    """

    edges: Columns
    genes: Columns = field(default_factory=dict)
    fitted: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    added_genes: tuple[str, ...] = ()


def parameter(default: Any, help: str, *, low: float = -math.inf, high: float = math.inf) -> Any:
    """Declare a parameter of a method, as a dataclass field.

    Args:
        default: The default value.
        help: The description that Python, R and the command line show.
        low: The minimum of a numeric parameter.
        high: The maximum of a numeric parameter.
    """
    return field(default=default, metadata={"help": help, "bounds": (low, high)})


@dataclass(frozen=True, kw_only=True)
class Method(ABC):
    """Base class of all methods. Parameters are int, float, bool or Literal, each optionally None.

    Attributes:
        directed: Whether the two directions of a pair can differ.
        min_transitions: The minimum number of transitions, or 0 if the method needs no times.
        min_samples: The minimum number of samples.
        uses: The optional inputs that the method reads, of "steady_state" and "prior".
        citation: The publication that describes the method.
        presets: For each value of a parameter `preset`, the defaults that it replaces.
    """

    directed: ClassVar[bool] = True
    min_transitions: ClassVar[int] = 0
    min_samples: ClassVar[int] = 4
    uses: ClassVar[tuple[str, ...]] = ()
    citation: ClassVar[str] = ""
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}

    @abstractmethod
    def run(self, time_course: TimeCourse, runner: Runner) -> Findings:
        """Score the candidate pairs.

        Args:
            time_course: The prepared data.
            runner: Executes blocks of work, and holds the random seed.
        """

    @classmethod
    def configure(cls, parameters: Mapping[str, Any]) -> Self:
        """Validate the parameters and construct the method.

        Args:
            parameters: Values by name. Text is parsed, as the command line passes every value as text.
                They take precedence over a `preset`.
        """
        bounds = {entry.name: entry.metadata["bounds"] for entry in fields(cls)}
        if unknown := [name for name in parameters if name not in bounds]:
            valid = f"Its parameters are: {', '.join(bounds)}." if bounds else "It takes none."
            raise InputError(f"The method has no parameter {format_names(unknown)}. {valid}")
        hints = get_type_hints(cls)
        values = {key: _parse_value(key, parameters[key], hints[key], bounds[key]) for key in parameters}
        return cls(**{**cls.presets.get(values.get("preset", ""), {}), **values})

    @classmethod
    def describe(cls) -> list[tuple[str, Any, str]]:
        """Return the name, default and description of each parameter."""
        return [(entry.name, entry.default, entry.metadata["help"]) for entry in fields(cls)]


def _parse_value(name: str, value: Any, hint: Any, bounds: tuple[float, float]) -> Any:
    text = str(value).strip().lower()
    if NoneType in get_args(hint):
        if text in ("none", "null", "auto"):
            return None
        hint = get_args(hint)[0]
    if hint is bool or get_origin(hint) is Literal:
        return validate_choice(name, value, get_args(hint) or (True, False))
    with suppress(ValueError):
        value = int(text) if text.lstrip("-").isdigit() else float(text)
    return (validate_number if hint is float else validate_integer)(name, value, *bounds)
