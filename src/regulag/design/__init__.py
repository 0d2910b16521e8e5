"""Times, series and baselines of the samples."""
