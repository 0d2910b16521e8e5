# `make demo` and `make test` need only Python 3.11 or later. They install what they use into .venv and .renv.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --editable
IN_PARALLEL := --numprocesses 2 --dist worksteal
NO_TABLES := _utils r activity dynamics methods parallel report stats test_docs.py test_install.py test_vignettes.py
SHELL := bash
# Without cached bytecode, every process spends seconds on its imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint docs setup-r setup-minepy test-python test-r test-pandas3 benchmarks

demo: .venv/.installed
	@$(BIN)/regulag demo

# The installations and static checks use one core each, so they overlap. The tests use two.
test:
	$(MAKE) --jobs=2 setup-r lint docs setup-minepy
	$(MAKE) --jobs=1 --old-file=setup-r --old-file=setup-minepy test-python test-r test-pandas3

lint: .venv/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.installed-dev
	$(BIN)/mkdocs build --strict

setup-minepy: .venv/.installed-dev
	$(BIN)/python scripts/install_minepy.py || $(call report_skipped,the comparison with minepy)

test-python: setup-minepy
	$(BIN)/pytest $(IN_PARALLEL) --ignore tests/r

setup-r:
	scripts/setup_r.sh

test-r: setup-r
	scripts/test_r.sh

# .renv has Python 3.12, and so pandas 3.
test-pandas3: test-r
	@if [[ -x .renv/bin/uv ]]; then \
	  .renv/bin/uv pip install --quiet --python .renv/bin/python pytest-xdist decoupler igraph && \
	  .renv/bin/python -m pytest $(IN_PARALLEL) $(NO_TABLES:%=--ignore tests/%); \
	else $(call report_skipped,the tests under pandas 3); fi

benchmarks: .venv/.installed-dev
	$(BIN)/python -m benchmarks

report_skipped = { echo "Skipped: $(1)." >&2; [[ -z $$REGULAG_REQUIRE_ALL ]]; }

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Run make with PYTHON= Python 3.11 or later.")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

.venv/.installed: pyproject.toml | $(BIN)/uv
	$(INSTALL) . --compile-bytecode
	@touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/uv
	$(INSTALL) '.[dev]'
	@touch $@
