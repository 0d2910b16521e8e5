"""Where tests find the public benchmark data, which is not part of the repository."""

import os
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def shared(relative):
    """Return a path under ../shared. Without that directory the test skips, or fails in CI."""
    if not SHARED.is_dir():
        if os.environ.get("REGULAG_REQUIRE_ALL"):
            pytest.fail("../shared is missing")
        pytest.skip("the benchmark data in ../shared is absent")
    return SHARED / relative
