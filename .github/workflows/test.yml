name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

# The tests on the public benchmark data skip here, as ../shared is not part of the repository.
jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: make test

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: python -m pip install --editable ".[dev]"
      - run: regulag demo
      # The omitted tests need R, a browser, a POSIX shell or POSIX signals.
      - run: >-
          python -m pytest --numprocesses 2
          tests/_utils/test_kernel_cache.py tests/methods tests/stats tests/pp tests/prepare tests/io
