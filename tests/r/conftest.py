import os
from importlib.util import find_spec

import pytest

from regulag.r.session import list_installation_steps

NOT_IN_CI = ("GENIE3", "minet")


@pytest.fixture(scope="session")
def r():
    """Evaluates R code, with keyword arguments as its variables."""
    if find_spec("rpy2") is None:
        pytest.skip("needs rpy2 and R: scripts/test_r.sh runs this test")
    assert not list(list_installation_steps())
    from rpy2.rinterface import baseenv, globalenv

    from regulag.r.rpy2_conversion import from_r, load_functions, to_r

    load_functions()

    def evaluate(code, *, raw=False, **variables):
        scope = baseenv["list2env"](to_r(variables), parent=globalenv)
        value = baseenv["eval"](baseenv["parse"](text=code), scope)
        return value if raw else from_r(value)

    return evaluate


@pytest.fixture(scope="session")
def require_package(r):
    """Skips the test without an R package, or fails it where everything is required."""

    def check_installed(package):
        if not r("nzchar(system.file(package = package))", package=package):
            required = os.environ.get("REGULAG_REQUIRE_ALL") and package not in NOT_IN_CI
            (pytest.fail if required else pytest.skip)(f"the R package {package} is not installed")

    return check_installed
