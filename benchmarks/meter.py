"""Run a command, and write its wall time, CPU time and peak MB to a file: `meter.py FILE COMMAND...`."""

import resource
import subprocess
import sys
from pathlib import Path
from time import perf_counter

if __name__ == "__main__":
    start = perf_counter()
    status = subprocess.call(sys.argv[2:])
    seconds = perf_counter() - start
    unit = 1 if sys.platform == "darwin" else 1024
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    Path(sys.argv[1]).write_text(
        f"{seconds} {usage.ru_utime + usage.ru_stime} {usage.ru_maxrss * unit / 1e6}"
    )
    sys.exit(status)
