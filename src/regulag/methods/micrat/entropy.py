"""Entropy and information of binary variables, in nats. Arguments are the probabilities of a 1."""

import numpy as np

from regulag._utils.typing import Floats

_STATE_COUNT = 2


def compute_entropy(*probabilities: Floats) -> Floats:
    """Return the entropy of outcomes with these `probabilities`, and one more with the remainder."""
    outcomes = np.stack([*probabilities, 1 - sum(probabilities)])
    return -(outcomes * np.log(np.where(outcomes > 0, outcomes, 1))).sum(axis=0)


def compute_binary_information(x: Floats, y: Floats, both: Floats) -> Floats:
    """Return I(x; y), from the probabilities of a 1 in `x`, in `y` and in `both`."""
    return compute_entropy(x) + compute_entropy(y) - compute_entropy(both, x - both, y - both)


def compute_crae(x: Floats, y: Floats, both: Floats) -> Floats:
    """Return CRAE(x -> y) = H(y | x) / (H(y) |y|). A constant `y` counts as independent of `x`.

    `x`, `y` and `both` are the frequencies of a 1 in each binarised gene, and in both at once.
    """
    total = compute_entropy(y)
    return (1 - compute_binary_information(x, y, both) / np.where(total > 0, total, np.inf)) / _STATE_COUNT
