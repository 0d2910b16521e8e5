"""Generate the files in this directory. Run it only with the source of commit e2c6272 on `PYTHONPATH`.

`expected.json` records the objects in memory, independently of the writers under test.
"""

import json
from pathlib import Path

import anndata as ad
import numpy as np
import pandas as pd

import regulag as rl
from regulag.io.expression import write

DIRECTORY = Path(__file__).parent

times = np.repeat([0.0, 10, 20, 40, 60, 90], 2)
profiles = np.c_[[400 * np.exp(-(((times - peak) / 30) ** 2)) + 50 for peak in (10, 30, 60, 90)]].T
counts = np.random.default_rng(0).poisson(np.c_[profiles, np.full((len(times), 56), 200)]).astype(float)
samples = pd.DataFrame({"time": times, "replicate": ["a", "b"] * 6}, [f"s{index}" for index in range(12)])
genes = pd.DataFrame(index=["lexA", "SEPT2", "NA", "0012", *(f"g{index}" for index in range(56))])
raw = ad.AnnData(counts, samples, genes, uns={"time_unit": "min", "regulag_notes": ["An example note."]})
course = rl.pp.normalize(raw)[:, :5].copy()
net = rl.infer(course, regulators=["lexA", "SEPT2", "absent"], n_jobs=1, progress=False, key_added="kinetic")
for extension in ("parquet", "feather"):
    net.write(DIRECTORY / f"network.{extension}")
    write(course, DIRECTORY / f"course.{extension}")
write(course, DIRECTORY / "course_and_network.h5ad")

attributes = {name: value for name, value in vars(net).items() if not isinstance(value, pd.DataFrame)}
expected = {
    "attributes": attributes,
    "edges": net.edges.astype(object).where(net.edges.notna(), None).to_dict("list"),
    "gene_table": net.gene_table.reset_index().to_dict("list"),
    "values": course.X.tolist(),
    "obs": course.obs.reset_index(names="sample").to_dict("list"),
    "preparation": list(course.uns["regulag_preparation"]),
    "notes": list(course.uns["regulag_notes"]),
}
(DIRECTORY / "expected.json").write_text(json.dumps(expected) + "\n")
