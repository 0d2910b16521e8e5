#!/usr/bin/env bash
# Run everything that needs R, after scripts/setup_r.sh. With REGULAG_REQUIRE_ALL set, a skipped test fails.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
# shellcheck source=scripts/r_env.sh
source scripts/r_env.sh

if [[ ! -x $RETICULATE_PYTHON ]]; then
  echo "Skipped, because R is missing: testthat, lintr, R CMD check, the R vignettes and the rpy2 tests." >&2
  [[ -z ${REGULAG_REQUIRE_ALL:-} ]]
  exit
fi

temporary=$(mktemp -d)
trap 'rm -rf "$temporary"' EXIT
cd "$temporary"
R CMD build "$root/r_bridge"
mkdir -p library repository/src/contrib
R CMD INSTALL --library=library --no-byte-compile regulag_*.tar.gz >install.log 2>&1 || { cat install.log && false; }
export R_LIBS="$temporary/library${R_LIBS:+:$R_LIBS}"

check_package() {
  # An empty repository keeps the check off the network.
  touch repository/src/contrib/PACKAGES
  echo "options(repos = c(CRAN = 'file://$temporary/repository'))" >profile.R
  R_PROFILE_USER="$temporary/profile.R" _R_CHECK_FORCE_SUGGESTS_=false _R_CHECK_TESTS_NLINES_=0 \
    R CMD check --no-manual --library="$temporary/library" --install="check:$temporary/install.log" regulag_*.tar.gz &&
    grep -h '\[ FAIL' regulag.Rcheck/tests/testthat.Rout | tail -1 &&
    ! grep -E '^Status:.*(ERROR|WARNING)' regulag.Rcheck/00check.log
}

run_pytest() {
  (cd "$root" && python -m pytest tests/r -p no:cacheprovider "$@")
}

# Two jobs of similar cost.
{ check_package && run_pytest -k vignettes; } >check.log 2>&1 &
check_pid=$!
status=0
(cd "$root" && Rscript scripts/lint.R) || status=1
run_pytest -k "not vignettes" || status=1
wait "$check_pid" || status=1
cat check.log
exit "$status"
