name: tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      # With CI set, the script would install system packages as root.
      - run: env -u CI .ci/run

  # Many tests need POSIX signals or a POSIX shell, so Windows gets those that do not.
  windows:
    runs-on: windows-latest
    timeout-minutes: 45
    steps:
      - run: git config --global core.autocrlf true
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: pip install -e ".[test]"
      - run: arena compare --suite quick --out results.json --plot results.png
      - run: arena verify results.json
      - run: arena publish results.json --to board
      - run: python leaderboard/build.py --pages standard
      - run: >-
          pytest -n auto tests/test_golden.py tests/framework/engine tests/framework/toolkit
          tests/framework/results tests/mechanisms tests/leaderboard/figures
        env:
          PYTHONUTF8: "1"
