"""minepy, the reference for MIC, which scripts/install_minepy.py builds."""

import os
from importlib import import_module

import pytest


def import_minepy():
    """Return the module. Without it the test skips, or fails in CI."""
    return (import_module if os.environ.get("REGULAG_REQUIRE_ALL") else pytest.importorskip)("minepy")
