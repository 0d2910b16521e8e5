"""Published methods that serve as baselines in comparisons."""
