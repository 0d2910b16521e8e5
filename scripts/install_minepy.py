"""Install minepy, the reference for our MIC: `python scripts/install_minepy.py [PYTHON]`.

Its last release predates Python 3.11 and NumPy 2, so pip cannot build it. This regenerates its
Cython wrapper and leaves its C library unchanged. It needs a C compiler.
"""

import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

VERSION = "1.2.6"
SMOKE_TEST = "import minepy, numpy; minepy.pstats(numpy.eye(4))"


def run_command(*command: str | Path, directory: Path | None = None) -> None:
    subprocess.run(command, check=True, cwd=directory)


def install_minepy(python: str) -> None:
    if subprocess.run([python, "-c", SMOKE_TEST], capture_output=True, check=False).returncode == 0:
        return
    with tempfile.TemporaryDirectory() as temporary:
        # The old build tools get a separate environment, and only the wheel is installed into `python`.
        build_directory = Path(temporary)
        builder = build_directory / "tools" / "bin" / "python"
        pip = (builder, "-m", "pip", "--quiet", "--disable-pip-version-check")
        run_command(python, "-m", "venv", build_directory / "tools")
        run_command(*pip, "install", "setuptools<80", "wheel", "cython", "numpy>=2")
        pip_flags = ("--no-deps", "--no-build-isolation")
        run_command(
            *pip,
            "download",
            *pip_flags,
            "--no-binary",
            "minepy",
            "--dest",
            build_directory,
            f"minepy=={VERSION}",
        )
        with tarfile.open(build_directory / f"minepy-{VERSION}.tar.gz") as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)  # from Python 3.11.4
            archive.extractall(build_directory)
        source = build_directory / f"minepy-{VERSION}"
        wrapper = source / "minepy" / "mine.pyx"
        wrapper.write_text(wrapper.read_text().replace("NPY_OWNDATA", "NPY_ARRAY_OWNDATA"))
        run_command(builder, "-m", "cython", "-2", wrapper, directory=source)
        run_command(*pip, "wheel", *pip_flags, "--wheel-dir", build_directory, source)
        run_command(
            *pip,
            "--python",
            python,
            "install",
            "--force-reinstall",
            "--no-deps",
            *build_directory.glob("*.whl"),
        )
    run_command(python, "-c", SMOKE_TEST)


if __name__ == "__main__":
    install_minepy(sys.argv[1] if len(sys.argv) > 1 else sys.executable)
