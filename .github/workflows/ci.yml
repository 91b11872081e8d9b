# .ci/run is the whole check, and needs Debian. This is what hosted runners can do.
name: ci
on: [push, pull_request]
permissions:
  contents: read
defaults:
  run:
    shell: bash
jobs:
  linux:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with:
          go-version: stable
      - run: go vet ./...
      # eBPF needs root.
      - run: sudo env "PATH=$PATH" "GOMODCACHE=$(go env GOMODCACHE)" GOFLAGS=-buildvcs=false go test -timeout 70m ./...

  portable:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-latest, windows-latest]
    runs-on: ${{ matrix.runner }}
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with:
          go-version: stable
      - run: go vet ./...
      - name: Static analysis and WASI
        run: go test ./static/... ./dynamic/internal/wasi/...
      - name: The command line, and that it says what was not run
        run: go test ./cmd/mcpscan/internal/cli -run 'TestScripts/(portable|saved|html)$'
