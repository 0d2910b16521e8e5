"""Run a method's blocks of work on threads, processes or a Dask cluster."""

from regulag.parallel.runner import Runner, split_into_blocks

__all__ = ["Runner", "split_into_blocks"]
