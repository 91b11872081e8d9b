- id: mcpscan
  name: mcpscan
  description: Reads an MCP server's code and tool definitions for flaws, without running it.
  language: golang
  entry: mcpscan scan --engine none
  pass_filenames: false
  always_run: true
