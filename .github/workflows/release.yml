# Drafts a release from a tag. Each system builds its own archive, because of cgo.
name: release
on:
  push:
    tags: ["v[0-9]*"]
permissions:
  contents: read
defaults:
  run:
    shell: bash
jobs:
  build:
    strategy:
      matrix:
        # The oldest Ubuntu, since a binary needs the C library that it was built with.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15-intel, macos-latest, windows-latest]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with:
          go-version: stable
          cache: false
      - run: go run github.com/goreleaser/goreleaser/v2@v2.11.2 release --clean
        env:
          GORELEASER_CURRENT_TAG: ${{ github.ref_name }}
      - name: Check the binary
        run: |
          mcpscan=$(find dist -type f \( -name mcpscan -o -name mcpscan.exe \))
          test "$("$mcpscan" --version)" = "mcpscan version $GITHUB_REF_NAME"
          "$mcpscan" scan examples/toolbox --engine wasi --fail-on never --require-run
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: ${{ matrix.runner }}
          if-no-files-found: error
          path: |
            dist/*.tar.gz
            dist/*.zip
            dist/*.sha256

  draft:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          merge-multiple: true
      - name: Join the checksums
        run: |
          sort -k 2 ./*.sha256 >checksums.txt
          sha256sum --check --strict checksums.txt
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes mcpscan_* checksums.txt
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
