name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.15"
      - name: Install as a user would, and build the C++ tests too
        run: >-
          python -m pip install --verbose ".[all]" --group test
          --config-settings=build-dir=build/release
          --config-settings=cmake.define.DBSCAN_TESTS=ON
      - run: ctest --test-dir build/release --build-config Release --output-on-failure
      - run: python -m pytest

  checks:
    name: linters and sanitizers
    runs-on: ubuntu-latest
    container: python:3.15-bookworm
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: git config --global --add safe.directory "$PWD"
      - run: .ci/run
