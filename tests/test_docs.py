import shutil

import pytest
from click.testing import CliRunner

from regulag.cli import main
from tests.pages import PAGES, extract_blocks, run_page

R_PAGE = "r.md"  # run by tests/r/test_package.py


@pytest.fixture(scope="module")
def demo_files(tmp_path_factory):
    directory = tmp_path_factory.mktemp("demo")
    assert CliRunner().invoke(main, ["demo", "--method", "clr", "--save", str(directory)]).exit_code == 0
    return directory


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_blocks_run_as_written(page, demo_files, tmp_path):
    assert {language for language, _ in extract_blocks(page)} <= {"python", "sh", "r", "text"}
    if page.name != R_PAGE:
        process = run_page(page, shutil.copytree(demo_files, tmp_path / "page"))
        assert process.returncode == 0, process.stderr


@pytest.mark.parametrize(
    "block",
    ["python\nassert not x", "sh\nfalse | cat", "sh\nmake x\nfalse\ntrue", "sh\nregulag infer absent"],
)
def test_a_failing_block_fails_its_page(block, tmp_path):
    (page := tmp_path / "page.md").write_text(f"```python\nx = 1\n```\nText\n```{block}\n```\n")
    process = run_page(page, tmp_path)
    assert process.returncode == 1
    assert "AssertionError" in process.stderr or "This block of page.md failed" in process.stderr
