import logging
import subprocess
import sys
from pathlib import Path

import pytest

import regulag
from regulag.r import bridge


@pytest.mark.parametrize("name", bridge.STATUS_MODULES)
def test_status_modules_exist_and_log_a_warning(name):
    (path,) = Path(regulag.__file__).parent.rglob(f"{name}.py")
    assert ".warning(" in path.read_text(encoding="utf-8")


def test_status_messages_are_printed_and_other_warnings_are_returned(monkeypatch, capsys):
    def log_from_modules():
        for module in (bridge.STATUS_MODULES[0], "reader"):
            record = {"msg": f"from {module}", "module": module, "levelno": logging.WARNING}
            logging.getLogger("regulag").handle(logging.makeLogRecord(record))

    monkeypatch.setitem(bridge._BRIDGE_FUNCTIONS, "log", log_from_modules)
    assert bridge.call_function("log", [], []) == {"value": None, "warnings": ["from reader"]}
    assert capsys.readouterr().err == f"from {bridge.STATUS_MODULES[0]}\n"


def test_importing_the_bridge_loads_neither_anndata_nor_numba():
    code = "import sys, regulag.r.bridge; print(*{'anndata', 'numba', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True, timeout=120).strip() == ""
