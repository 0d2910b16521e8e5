"""A network whose knock-outs can be computed: g0 activates g1 and represses g2, and g1 activates g3."""

import numpy as np

from tests.designs import build_test_anndata

GENES = [f"g{index}" for index in range(16)]
SIGNS = {("g0", "g1"): 1, ("g0", "g2"): -1, ("g1", "g3"): 1}


def compute_production(levels):
    """Return the level that each gene approaches. Genes lie on the last axis of `levels`."""
    bound, production = levels**2 / (levels**2 + 0.25), np.full(levels.shape, 0.5)
    production[..., 1:4] = np.stack([0.05 + bound[..., 0], 1.05 - bound[..., 0], 0.05 + bound[..., 1]], -1)
    return production


def compute_steady_state(**fixed_levels):
    levels = np.zeros(len(GENES))
    for _ in range(5):
        levels = compute_production(levels)
        levels[[GENES.index(gene) for gene in fixed_levels]] = list(fixed_levels.values())
    return levels


def simulate_cascade(rng):
    """Return 8 series of 16 times that start at the steady state. Then every gene's production fluctuates."""
    levels = delayed = np.tile(compute_steady_state(), (8, 1))
    log_inputs, input_std, rows = 0, np.r_[0.4, 0.12, 0.03, 0.03, np.full(12, 0.2)], []
    for _ in range(16):
        rows.append(levels)
        log_inputs = 0.8 * log_inputs + input_std * rng.normal(size=levels.shape)
        production = compute_production((levels + delayed) / 2) * np.exp(log_inputs)
        levels, delayed = 0.3 * levels + 0.7 * production, levels
    values = np.stack(rows, axis=1).reshape(-1, len(GENES))
    series, times = np.divmod(np.arange(len(values)), 16)
    values *= rng.lognormal(0, 0.02, values.shape)
    return build_test_anndata(values, times.astype(float), [f"S{number}" for number in series])
