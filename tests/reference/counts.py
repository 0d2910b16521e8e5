"""Reference implementations of the kernels that normalise counts and sum cells."""

import numpy as np
import pandas as pd
from scipy import stats


def map_to_common_library_size(counts, factors, means, dispersions, draws):
    size = 1 / dispersions
    distribution = stats.nbinom(size, size / (size + np.outer(factors, means)))
    quantile = distribution.cdf(counts - 1) + draws * distribution.pmf(counts)
    return stats.nbinom.ppf(quantile, size, size / (size + means))


def aggregate_groups(values, groups, how):
    return pd.DataFrame(values).groupby(groups).agg(how).to_numpy()
