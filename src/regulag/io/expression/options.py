"""Options that determine how expression data is parsed."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from regulag._utils.formatting import format_option
from regulag.errors import InputError
from regulag.io.expression.sample_sheets import normalize_sample_name


@dataclass(frozen=True)
class LayoutOptions:
    """The caller's knowledge of a table's layout.

    Args:
        sheet: As in `regulag.read`.
        decimal: As in `regulag.read`.
        genes_in: As in `regulag.read`.
        gene_column: As in `regulag.read`.
        value_column: As in `regulag.read`.
        repeats: As in `regulag.read`.
        time: The names of the time columns.
        series: The names of the series columns.
        sample_keys: The normalised sample names in the sample sheet.
        has_schema: Whether the table has regulag's Arrow schema: all numeric columns but `time` are genes.
        default_genes_in: The container's conventional orientation, for a table without other evidence.
    """

    sheet: str | int | None = None
    decimal: str | None = None
    genes_in: str | None = None
    gene_column: str | None = None
    value_column: str | None = None
    repeats: str | None = None
    time: Sequence[str] = ()
    series: Sequence[str] = ()
    sample_keys: Collection[str] = ()
    has_schema: bool = False
    default_genes_in: str = "columns"

    def __post_init__(self) -> None:
        for name, choices in (("genes_in", ("rows", "columns")), ("repeats", ("replicates", "series"))):
            if (value := getattr(self, name)) not in (None, *choices):
                raise InputError(f"Set {format_option(name)} to one of {choices}; got {value!r}.")

    def is_listed_sample(self, name: object) -> bool:
        """Whether the sample sheet has a cell that matches `name`."""
        return normalize_sample_name(name) in self.sample_keys
