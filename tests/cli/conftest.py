import shlex
import shutil

import pytest
from click.testing import CliRunner

from regulag.cli import main


def invoke_cli(line, **options):
    return CliRunner().invoke(main, shlex.split(line), catch_exceptions=False, **options)


@pytest.fixture(scope="session")
def _demo_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("demo")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(directory)
        assert invoke_cli("demo --method clr --save .").exit_code == 0
        line = "infer expression.tsv --samples sheet.csv --series strain --method dbncs -o network.parquet"
        assert invoke_cli(line).exit_code == 0
    return directory


@pytest.fixture
def regulag(_demo_directory, tmp_path, monkeypatch):
    """Runs a command line in a directory with the demo's files and a `network.parquet` made from them."""
    shutil.copytree(_demo_directory, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return invoke_cli
