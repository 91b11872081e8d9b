name: mcpscan
description: Run an MCP server's tools in a sandbox, and fail a pull request on the new problems that it proves.
branding:
  icon: shield
  color: gray-dark

inputs:
  target:
    description: The server's directory or file, or the directory of an mcpscan.yaml that lists several.
    default: .
  build:
    description: A shell command that installs and builds the server. It runs in the checkout, and in a copy of the base commit.
    default: ""
  command:
    description: The command that starts the server, where its manifests do not say. Words are split at blanks.
    default: ""
  engine:
    description: auto, ebpf, seccomp, container, wasi or none.
    default: auto
  fail-on:
    description: The least severity that fails the job - low, medium, high, critical or never.
    default: high
  baseline:
    description: auto for the base commit's own findings, none, or the path of a SARIF file.
    default: auto
  strict:
    description: Whether a pull request's waivers, exclusions and policy changes count only once it has the label.
    default: "false"
  label:
    description: The label by which a maintainer approves them.
    default: mcpscan-approved
  shard:
    description: K/N, to scan one share of several servers.
    default: ""
  upload:
    description: Whether to upload the SARIF to code scanning, which needs security-events write permission, and actions read in a private repository.
    default: "true"
  token:
    description: Fetches mcpscan's release, and the base commit if the checkout lacks it. No other step sees it.
    default: ${{ github.token }}

outputs:
  sarif:
    description: The path of the SARIF report.
    value: ${{ steps.scan.outputs.sarif }}
  reports:
    description: The directory of the reports and the proposed policies.
    value: ${{ steps.scan.outputs.reports }}
  exit-code:
    description: 0 for a clean scan, 1 for new findings, 2 for an incomplete scan.
    value: ${{ steps.scan.outputs.exit-code }}

runs:
  using: composite
  steps:
    - name: Download mcpscan
      id: install
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
        GH_TOKEN: ${{ inputs.token }}
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"

    - name: Restore an earlier build
      id: built
      if: steps.install.outputs.key != ''
      continue-on-error: true
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ runner.temp }}/mcpscan
        key: ${{ steps.install.outputs.key }}

    - name: Install Go
      if: steps.install.outputs.needs-go == 'true' && steps.built.outputs.cache-hit != 'true'
      uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
      with:
        go-version: stable
        cache: false

    - name: Build mcpscan
      if: steps.install.outputs.key != '' && steps.built.outputs.cache-hit != 'true'
      shell: bash
      # The runner's Go fetches the version that go.mod names, so the job's own Go is left as it is.
      run: GOTOOLCHAIN=auto go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/mcpscan" ./cmd/mcpscan

    # This comes before any of the repository's code has run.
    - name: Keep the build
      if: steps.install.outputs.key != '' && steps.built.outputs.cache-hit != 'true'
      continue-on-error: true
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ runner.temp }}/mcpscan
        key: ${{ steps.install.outputs.key }}

    - name: Find the base commit
      id: base
      shell: bash
      env:
        TARGET: ${{ inputs.target }}
        BASELINE: ${{ inputs.baseline }}
        SHARD: ${{ inputs.shard }}
        SETTINGS: ${{ inputs.engine }} ${{ inputs.command }} ${{ inputs.build }}
        TOKEN: ${{ inputs.token }}
      run: bash "$GITHUB_ACTION_PATH/action/base.sh"

    - name: Restore its report
      if: steps.base.outputs.restore != ''
      continue-on-error: true
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ steps.base.outputs.kept }}
        key: ${{ steps.base.outputs.restore }}

    - name: Scan
      id: scan
      shell: bash
      env:
        TARGET: ${{ inputs.target }}
        BUILD: ${{ inputs.build }}
        COMMAND: ${{ inputs.command }}
        ENGINE: ${{ inputs.engine }}
        FAIL_ON: ${{ inputs.fail-on }}
        BASELINE: ${{ inputs.baseline }}
        STRICT: ${{ inputs.strict }}
        LABEL: ${{ inputs.label }}
        SHARD: ${{ inputs.shard }}
        UPLOAD: ${{ inputs.upload }}
        BASE: ${{ steps.base.outputs.commit }}
        BASE_SHARD: ${{ steps.base.outputs.shard }}
        KEPT: ${{ steps.base.outputs.kept }}
      run: bash "$GITHUB_ACTION_PATH/action/scan.sh"

    - name: Keep the report for later pull requests
      if: steps.scan.outputs.keep == 'true'
      continue-on-error: true
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ steps.base.outputs.kept }}
        key: ${{ steps.base.outputs.save }}

    - name: Attach the reports and the proposed policy
      if: steps.scan.outputs.sarif != ''
      continue-on-error: true
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.base.outputs.artifact }}
        path: ${{ steps.scan.outputs.reports }}

    - name: Upload SARIF
      id: upload
      if: inputs.upload == 'true' && steps.scan.outputs.complete == 'true'
      # A fork's token, or a repository without code scanning, may refuse it.
      continue-on-error: true
      uses: github/codeql-action/upload-sarif@cdf488f595d80d6e07e03d4674febd5ab45fa938 # v4.37.9
      with:
        sarif_file: ${{ steps.scan.outputs.sarif }}
        checkout_path: ${{ steps.scan.outputs.no-source }}
        category: mcpscan:${{ inputs.target }}${{ inputs.shard }}

    - name: Gate
      shell: bash
      env:
        CODE: ${{ steps.scan.outputs.exit-code }}
        COMPLETE: ${{ steps.scan.outputs.complete }}
        UPLOAD: ${{ inputs.upload }}
        UPLOADED: ${{ steps.upload.outcome }}
        NO_SOURCE: ${{ steps.scan.outputs.no-source }}
      run: |
        if [ -n "$NO_SOURCE" ]; then rmdir "$NO_SOURCE"; fi
        if [ "$UPLOAD" = true ] && [ "$COMPLETE" != true ]; then
          echo "::notice title=mcpscan::The scan is incomplete, so code scanning was not given the report and its alerts stay as they are."
        elif [ "$UPLOADED" = failure ]; then
          echo "::notice title=mcpscan::Code scanning did not take the report. It needs the permission security-events: write, and in a private repository actions: read. The findings are in the annotations and the job summary; set upload to false to skip it."
        fi
        exit "$CODE"
