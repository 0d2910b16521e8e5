"""MICRAT: MIC, conditional relative average entropy and time-series mutual information."""
