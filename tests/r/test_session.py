import signal
import subprocess
import sys
import time

import pytest

import regulag as rl
from regulag.r import session


def test_missing_package_error_has_the_install_command(r):
    with pytest.raises(rl.r.MissingRError, match=r'BiocManager::install\("absentPackage"\)'):
        session.call_r("absentPackage", "name_columns")


def test_listing_the_methods_starts_no_r():
    code = (
        "import sys, regulag.methods.registry as r; r.get_method('bnlearn::gs'); print('rpy2' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True, timeout=120) == "False\n"


def test_sigint_stops_an_r_method(require_package):
    require_package("bnlearn")
    code = (
        "import regulag as rl; rl.infer(rl.simulate(5)[0], 'bnlearn::gs'); data = rl.simulate(1000)[0]\n"
        "try: print(flush=True); rl.infer(data, 'bnlearn::gs')\n"
        "except KeyboardInterrupt: print(len(rl.infer(rl.simulate(5)[0], 'bnlearn::gs').edges))"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True) as process:
        try:
            process.stdout.readline()
            time.sleep(1)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=30)[0].strip() == "20"
        finally:
            process.kill()
    assert process.returncode == 0
