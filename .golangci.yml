# The rules for conditions and for imports, which no linter has, are tests in e2e/source.
version: "2"

linters:
  enable: [lll]
  settings:
    lll:
      line-length: 120
      tab-width: 4
  exclusions:
    rules:
      # A fixture is written as a stranger would write it.
      - path: (^|/)(testdata|examples)/
        linters: [lll]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]
