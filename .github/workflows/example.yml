# Runs the Action on the bundled example, whose flaws it must find.
name: example
on: [push, pull_request]
permissions:
  contents: read
jobs:
  scan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - id: mcpscan
        uses: ./
        continue-on-error: true
        with:
          target: examples/toolbox
          baseline: none
          upload: false
      - env:
          CODE: ${{ steps.mcpscan.outputs.exit-code }}
        run: test "$CODE" = 1
