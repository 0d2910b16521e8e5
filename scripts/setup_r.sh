#!/usr/bin/env bash
# Prepare .renv: a Python with regulag and rpy2, and an R with all that the R tests use.
# The system R is used when it has those packages. Otherwise R comes from conda-forge.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/r_env.sh
source scripts/r_env.sh

cran=(arrow bnlearn igraph jsonlite knitr lintr Matrix parmigene reticulate rmarkdown roxygen2 testthat)
bioconductor=(Biobase SingleCellExperiment SummarizedExperiment)
# Debian's Bioconductor packages are unpacked without their dependencies, which are these.
conda_dependencies=(r-abind r-crayon r-httr r-matrixstats)
debian_packages=(biobase biocgenerics delayedarray genomeinfodb genomeinfodbdata genomicranges iranges
  matrixgenerics s4arrays s4vectors singlecellexperiment sparsearray summarizedexperiment ucsc.utils
  xvector zlibbioc)

report_skipped() {
  echo "Skipped: $1" >&2
  [[ -z ${REGULAG_REQUIRE_ALL:-} ]]
}

has_r_packages() {
  command -v Rscript >/dev/null &&
    Rscript -e 'quit(status = !all(commandArgs(TRUE) %in% .packages(all.available = TRUE)))' "$@"
}

use_system_r() {
  rm -rf "$renv" && hash -r
  has_r_packages "${cran[@]}" "${bioconductor[@]}" && command -v pandoc >/dev/null &&
    "${PYTHON:-python3}" -m venv "$renv" && "$renv/bin/python" -m pip install --quiet uv rpy2
}

use_conda_r() {
  local conda conda_packages
  rm -rf "$renv"
  conda=$(command -v micromamba || command -v mamba || command -v conda) || return
  read -ra conda_packages <<<"$(printf 'r-%s ' "${cran[@]}" | tr '[:upper:]' '[:lower:]')"
  "$conda" create --yes --quiet --prefix "$renv" --override-channels --channel conda-forge \
    python=3.12 uv rpy2 pandoc r-base=4.5 "${conda_packages[@]}" "${conda_dependencies[@]}"
}

# conda-forge has no Bioconductor, and Debian 13's builds match its R. The machine's apt state is not touched.
unpack_bioconductor() (
  command -v apt-get >/dev/null || exit
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Component: main' | grep -m1 '/debian/$') ||
    exit
  temporary=$(mktemp -d)
  trap 'rm -rf "$temporary"' EXIT
  cd "$temporary" && mkdir -p lists/partial sources.d || exit
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" >sources.list
  apt=(apt-get -qq -o "Dir::State::Lists=$temporary/lists" -o "Dir::Cache=$temporary" -o Dir::State::Status=/dev/null
    -o "Dir::Etc::SourceList=$temporary/sources.list" -o "Dir::Etc::SourceParts=$temporary/sources.d"
    -o Acquire::Languages=none -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update && "${apt[@]}" download "${debian_packages[@]/#/r-bioc-}" || exit
  for package in *.deb; do dpkg-deb -x "$package" unpacked || exit; done
  cp -RL unpacked/usr/lib/R/site-library/. "$renv/lib/R/library"
)

if ! { [[ -x $renv/bin/uv ]] && has_r_packages "${cran[@]}"; } && ! use_system_r && ! use_conda_r; then
  rm -rf "$renv"
  report_skipped "everything that needs R. Install micromamba, or R with pandoc, ${cran[*]} ${bioconductor[*]}."
  exit
fi
hash -r
has_r_packages "${bioconductor[@]}" || unpack_bioconductor ||
  report_skipped "the tests on Bioconductor's classes. Install ${bioconductor[*]} in $(command -v R)."

uv pip install --quiet --python "$renv/bin/python" --editable '.[r,dask]' pytest hypothesis
# A second pandas, put first on PYTHONPATH for the test that R gives the same edges under both.
uv pip install --quiet --python "$renv/bin/python" --target "$renv/pandas2" --no-deps 'pandas<3' pytz tzdata
if [[ -d $renv/conda-meta && ! -d $renv/venv ]]; then
  "$renv/bin/python" -m venv --without-pip --system-site-packages "$renv/venv"
fi
echo "R is ready: source scripts/r_env.sh"
