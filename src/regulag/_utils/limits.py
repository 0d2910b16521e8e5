"""Maximum input sizes, each well above real use."""

from regulag.errors import InputError

MAX_LISTED_PAIRS = 1_000_000  # a larger problem lists only the best candidates of each target
LIMITS = {
    "genes": 500_000,
    "samples": 100_000,  # after cells are aggregated
    "cells": 20_000_000,
    "values in a dense matrix": 500_000_000,
    "columns": 1_000_000,
    "lines of text": 20_000_000,
    "bytes of text": 2**30,  # after decompression
    "bytes in an R data file": 2**30,  # after decompression
    "bytes for each compressed byte": 500,  # sparse single-cell counts have a far lower compression ratio
    "bytes in an expanded workbook": 2**30,
    "cells in a worksheet": 50_000_000,  # the rectangle that encloses its used cells
}


def check_limit(quantity: str, amount: int, fix: str) -> None:
    """Raise an error that suggests `fix` if `amount` exceeds `LIMITS[quantity]`."""
    if amount > LIMITS[quantity]:
        raise InputError(f"The input exceeds the limit of {LIMITS[quantity]:,} {quantity}. {fix}")


def check_gene_count(n_genes: int) -> None:
    """Raise an error if `n_genes` exceeds the limit."""
    check_limit("genes", n_genes, "Keep the expressed genes, and check that the table is not transposed.")


def check_shape(n_cells: int, n_genes: int) -> None:
    """Raise an error if `n_cells` or `n_genes` exceeds its limit."""
    check_limit("cells", n_cells, "Aggregate parts of the data separately.")
    check_gene_count(n_genes)


def check_dense_size(n_samples: int, n_genes: int) -> None:
    """Raise an error if a dense matrix of `n_samples` by `n_genes` exceeds the limits."""
    fix = "Aggregate cells with pseudobulk or bin_pseudotime, or keep fewer genes."
    check_limit("samples", n_samples, fix)
    check_limit("values in a dense matrix", n_samples * n_genes, fix)
