name: test
on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python dev.py demo
      # The paper's data are not here, so the run's summary lists the tests that were skipped.
      - run: python dev.py test
        env:
          PYTHONUTF8: "1" # for the tests' own files; test_systems.py runs the product without it
