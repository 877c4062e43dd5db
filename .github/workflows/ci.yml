name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test-and-build:
    strategy:
      fail-fast: false
      matrix:
        # An executable needs a C library at least as new as its builder's, so Linux is an old one.
        os: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
          cache: pip
          cache-dependency-path: packaging/constraints.txt
      - uses: actions/cache@v4
        with:
          path: .cache/models*
          key: model-${{ runner.os }}-${{ hashFiles('core/esfis/core/embedding/model_files.py') }}

      - name: Lint, test, build, and test the build
        if: runner.os != 'Windows'
        run: .ci/run
      - name: Test, build, and test the build
        if: runner.os == 'Windows'
        run: |
          python -m pip install --constraint packaging/constraints.txt --editable '.[dev]'
          python -m pytest
          python packaging/build.py
          python -m pytest tests/packaged

      # An artifact keeps neither permissions nor links.
      - name: Pack
        run: |
          case "$RUNNER_OS" in
            Linux) tar -C dist -cf esfis.tar esfis ;;
            macOS) ditto -c -k --keepParent dist/Esfis.app esfis.zip ;;
            Windows) cp dist/esfis.exe . ;;
          esac
      - uses: actions/upload-artifact@v4
        with:
          name: esfis-${{ runner.os }}
          path: esfis.*
          if-no-files-found: error
