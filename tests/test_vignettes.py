import re
import shutil

import pytest

from tests.pages import ROOT, extract_blocks, run_page
from tests.shared import shared

# What a vignette's text says about its output: the first row of two tables, and a conclusion.
STATED_RESULTS = {"liver-diet": r"\nregulator *\nClock .*\nregulator *\nPpara .*do not show that the network"}


def copy_vignette_inputs(directory):
    """Copy the files that the reader of the liver vignettes supplies."""
    for name in ("expression.tsv.gz", "samples.tsv"):
        shutil.copyfile(shared(f"real/mouse_liver_diet/{name}"), directory / name)


@pytest.mark.parametrize("page", sorted(ROOT.glob("vignettes/*.md")), ids=lambda page: page.stem)
def test_vignette_runs_and_saves_its_plots(page, tmp_path, monkeypatch):
    monkeypatch.setenv("REGULAG_DATA", str(shared("data")))
    copy_vignette_inputs(tmp_path)
    process = run_page(page, tmp_path)
    assert process.returncode == 0, process.stderr
    assert re.search(STATED_RESULTS.get(page.stem, ""), process.stdout, re.DOTALL)
    assert "Warning" not in process.stderr
    assert len(list(tmp_path.glob("*.png"))) == sum(code.count("savefig") for _, code in extract_blocks(page))
