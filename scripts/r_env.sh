# shellcheck shell=bash
# Source this file to use the R and the Python that scripts/setup_r.sh prepared.
renv=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/.renv
export PATH="$renv/bin:$PATH"
export RETICULATE_PYTHON="$renv/bin/python"
# reticulate starts `conda run` twice for a conda Python, and not for a virtual environment on top of it.
if [[ -d $renv/venv ]]; then RETICULATE_PYTHON="$renv/venv/bin/python"; fi
export LC_ALL=C.UTF-8
export TZ="${TZ:-UTC}"
