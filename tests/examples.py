"""Small example networks, and gene names with special characters."""

import numpy as np

import regulag as rl

SPECIAL_NAMES = [
    "<script>",
    "</script>",
    'a"b',
    "$x$",
    r"$\no$",
    "<b>&amp;",
    "=1+1",
    "_hidden",
    "<!--",
    "{{ 1 }}",
]


def build_example_network(edges, **attributes):
    """From rows of source, target, score, called, sign and lag. A lag is 10 units of time."""
    source, target, score, called, sign, lag = zip(*edges, strict=True)
    genes = sorted({*source, *target})
    ends = {"source": list(map(genes.index, source)), "target": list(map(genes.index, target))}
    lag = np.array(lag, dtype=float)
    columns = {"score": score, "called": called, "sign": sign, "lag": lag, "delay": 10 * lag}
    return rl.Network.from_columns(genes, ends | columns, **attributes)
