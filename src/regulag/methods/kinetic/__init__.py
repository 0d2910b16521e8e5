"""The default method: Bayesian model averaging over delayed regulation with mRNA decay."""
