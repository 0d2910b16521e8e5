"""Checks of numeric, Boolean and enumerated options."""

import math
from collections.abc import Iterable
from numbers import Real
from typing import Any, TypeVar

from regulag._utils.formatting import format_names
from regulag.errors import InputError

Choice = TypeVar("Choice")


def validate_number(name: str, value: Any, minimum: float = -math.inf, maximum: float = math.inf) -> float:
    """Return `value` as a finite float from `minimum` to `maximum`, or raise an error that cites `name`."""
    return _validate_range(name, value, minimum, maximum, is_integer=False)


def validate_integer(name: str, value: Any, minimum: float = -math.inf, maximum: float = math.inf) -> int:
    """Return `value` of the option `name` as an integer, if it is from `minimum` to `maximum`.

    Floats such as 3.0 pass, because R types integers as doubles.
    """
    _validate_range(name, value, minimum, maximum, is_integer=True)
    return int(value)


def validate_choice(name: str, value: Any, choices: Iterable[Choice]) -> Choice:
    """Return the member of `choices` that `value` spells in any letter case, or raise an error for `name`."""
    by_spelling = {str(choice).lower(): choice for choice in choices}
    spelling = str(value).strip().lower()
    if spelling not in by_spelling:
        raise InputError(f"{name} must be one of {format_names(by_spelling, 20)}, and is {value!r}.")
    return by_spelling[spelling]


def _validate_range(name: str, value: Any, minimum: float, maximum: float, *, is_integer: bool) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool) and abs(value) < 1e300  # type: ignore[operator]
    number = float(value) if is_number else math.nan
    if minimum <= number <= maximum and (not is_integer or number.is_integer()):
        return number
    bounds = f" of at least {minimum:,.12g}" if minimum > -math.inf else ""
    if maximum < math.inf:
        bounds = f" from {minimum:,.12g} to {maximum:,.12g}"
    raise InputError(
        f"{name} must be {'an integer' if is_integer else 'a number'}{bounds}, and is {value!r}."
    )
