# Runs the Action on the bundled example, whose flaws it must find.
name: example
on: [push, pull_request]
permissions:
  contents: read
jobs:
  scan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - id: mcpscan
        uses: ./
        continue-on-error: true
        with:
          target: examples/toolbox
          upload: false
      - env:
          CODE: ${{ steps.mcpscan.outputs.exit-code }}
        run: test "$CODE" = 1
