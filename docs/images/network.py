"""Draw the picture of docs/index.md: `python docs/images/network.py`."""

from pathlib import Path

from matplotlib import pyplot

import regulag as rl

adata, _ = rl.simulate(n_genes=20, times=range(0, 210, 10))
net = rl.infer(adata, time_unit="min")
figure, axes = pyplot.subplot_mosaic("AB;AC", figsize=(12, 5.6), width_ratios=(6, 5), layout="constrained")
rl.pl.network(net, ax=axes["A"])
rl.pl.regulators(net, top=5, ax=axes["B"])
rl.pl.edge(net, adata, net.regulators().index[0], show=["S8", "S10"], ax=axes["C"])
figure.savefig(Path(__file__).with_suffix(".png"), dpi=110)
