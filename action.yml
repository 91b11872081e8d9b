name: mcpscan
description: Run an MCP server's tools in a sandbox and upload what was proved to code scanning.
branding:
  icon: shield
  color: gray-dark

inputs:
  target:
    description: The server's directory or file. Install and build it in an earlier step.
    default: .
  command:
    description: The command that starts the server, where its manifests do not say. Words are split at blanks.
    default: ""
  engine:
    description: auto, ebpf, seccomp, wasi or none.
    default: auto
  fail-on:
    description: The least severity that fails the job - low, medium, high, critical or never.
    default: high
  upload:
    description: Whether to upload the SARIF to code scanning, which needs security-events write permission.
    default: "true"

outputs:
  sarif:
    description: The path of the SARIF report.
    value: ${{ steps.scan.outputs.sarif }}
  exit-code:
    description: 0 for a clean scan, 1 for findings, 2 for an incomplete scan.
    value: ${{ steps.scan.outputs.exit-code }}

runs:
  using: composite
  steps:
    - name: Build mcpscan
      shell: bash
      # The runner's Go fetches the version that go.mod names, so the job's own Go is left as it is.
      run: GOTOOLCHAIN=auto go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/mcpscan" ./cmd/mcpscan

    - name: Scan
      id: scan
      shell: bash
      env:
        TARGET: ${{ inputs.target }}
        COMMAND: ${{ inputs.command }}
        ENGINE: ${{ inputs.engine }}
        FAIL_ON: ${{ inputs.fail-on }}
      run: |
        sarif=$(mktemp -d "$RUNNER_TEMP/mcpscan.XXXXXX")/report.sarif
        scan=("$RUNNER_TEMP/mcpscan" scan "$TARGET" --engine "$ENGINE" --fail-on "$FAIL_ON" --sarif "$sarif")
        read -ra command <<<"$COMMAND"
        if [ ${#command[@]} -gt 0 ]; then scan+=(-- "${command[@]}"); fi
        # eBPF needs root, and hosted runners refuse user namespaces without it. The server stays unprivileged.
        if [ "$RUNNER_OS" = Linux ] && [ "$(id -u)" != 0 ] && sudo -n true 2>/dev/null; then
          scan=(sudo -n env "PATH=$PATH" "GOMODCACHE=$(go env GOMODCACHE)" "VIRTUAL_ENV=${VIRTUAL_ENV:-}" "${scan[@]}")
        fi
        code=0
        "${scan[@]}" || code=$?
        echo "exit-code=$code" >>"$GITHUB_OUTPUT"
        if [ -f "$sarif" ]; then echo "sarif=$sarif" >>"$GITHUB_OUTPUT"; fi

    - name: Upload SARIF
      if: inputs.upload == 'true' && steps.scan.outputs.sarif != ''
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.scan.outputs.sarif }}
        category: mcpscan:${{ inputs.target }}

    - name: Gate
      shell: bash
      env:
        CODE: ${{ steps.scan.outputs.exit-code }}
      run: exit "$CODE"
