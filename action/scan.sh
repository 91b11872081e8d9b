#!/usr/bin/env bash
# Scans the checkout against its baseline, which it makes if the cache had none.
# shellcheck disable=SC2153 # names in capitals are inputs
# shellcheck source=action/common.sh
. "$(dirname "$0")/common.sh"

work=$(mktemp -d "$RUNNER_TEMP/mcpscan.XXXXXX")
reports=$work/reports
mkdir "$reports"

mcpscan=("$RUNNER_TEMP/mcpscan")
# eBPF needs root, and hosted runners refuse user namespaces without it. The server
# stays unprivileged, and sudo leaves the job's variables behind.
if [ "$RUNNER_OS" = Linux ] && sudo -n true 2>/dev/null; then
  mcpscan=(sudo -n env "PATH=$PATH" "GOMODCACHE=$(go env GOMODCACHE 2>/dev/null || true)"
    "VIRTUAL_ENV=${VIRTUAL_ENV:-}" "CONDA_PREFIX=${CONDA_PREFIX:-}" "PYTHONUSERBASE=${PYTHONUSERBASE:-$HOME/.local}"
    "${mcpscan[@]}")
fi

scan() {
  local flags=("$@" --engine "$ENGINE") command
  if [ "$ENGINE" != none ]; then flags+=(--require-run); fi
  read -rd '' -a command <<<"$COMMAND" || true
  if [ ${#command[@]} -gt 0 ]; then flags+=(-- "${command[@]}"); fi
  "${mcpscan[@]}" scan "${flags[@]}"
}

# install_base gives the base commit its own Node packages. It takes nothing that the
# change may have altered, or the change's flaws would pass for old ones.
install_base() {
  local top=$1 copy=$2 dir
  git -C "$top" ls-tree -rz --name-only "$BASE" | while IFS= read -rd '' file; do
    dir=$(dirname "./$file")
    if [ "$(basename "./$file")" != package.json ] || [ ! -d "$top/$dir/node_modules" ]; then
      continue
    elif git -C "$top" diff --quiet "$BASE" -- '*package.json' '*package-lock.json' '*lock.yaml' '*.lock' '*.npmrc' '*node_modules/*'; then
      cp -RP "$top/$dir/node_modules" "$copy/$dir/"
    elif [ -f "$copy/$dir/package-lock.json" ]; then
      (cd "$copy/$dir" && npm ci --ignore-scripts --no-audit --no-fund </dev/null)
    fi
  done
}

make_baseline() {
  local top copy target here
  top=$(in_target rev-parse --show-toplevel)
  copy=$work/base/$(basename "$top")
  target=$copy/$(in_target rev-parse --show-prefix)
  if [ ! -d "$TARGET" ]; then target+=$(basename -- "$TARGET"); fi
  git init --quiet "$copy"
  GIT_INDEX_FILE=$work/index git -C "$top" read-tree "$BASE"
  GIT_INDEX_FILE=$work/index git -C "$top" checkout-index --all --prefix="$copy/"
  [ -e "$target" ] || return 0
  if [ -n "$BUILD" ]; then
    here=$copy/$(git rev-parse --show-prefix 2>/dev/null || true)
    (cd "$here" && bash -eo pipefail -c "$BUILD") || echo "The base commit did not build."
  else
    install_base "$top" "$copy" || echo "The base commit's packages could not be installed."
  fi
  (cd "$copy" && scan "$target" --shard "$BASE_SHARD" --format sarif --output "$KEPT")
}

strict=false
# Only adding the label approves: one that is there already may be older than the latest push.
# shellcheck disable=SC2016 # $name is jq's
if [ "$STRICT" = true ] && [ "$(event --arg name "$LABEL" '.pull_request != null and (.action != "labeled" or .label.name != $name)')" = true ]; then
  strict=true
fi

baseline=
if [ "$BASELINE" = auto ] && [ -n "$BASE" ]; then
  if [ ! -s "$KEPT" ]; then
    echo "::group::Scan the base commit"
    quoted make_baseline || true # its findings are what it is for
    echo "::endgroup::"
  fi
  baseline=$KEPT
elif [ "$BASELINE" != auto ] && [ "$BASELINE" != none ]; then
  baseline=$BASELINE
  if $strict; then # the pull request could have rewritten the file
    baseline=$KEPT
    if [ -n "$BASE" ]; then git show "$BASE:./$BASELINE" >"$KEPT" 2>/dev/null || true; fi
  fi
elif $strict; then
  baseline=$KEPT
fi
if [ "$baseline" = "$KEPT" ] && [ ! -s "$KEPT" ]; then # nothing was accepted before
  echo '{"runs": [{"tool": {"driver": {"name": "mcpscan"}}}]}' >"$KEPT"
fi

if [ -n "$BUILD" ]; then quoted bash -eo pipefail -c "$BUILD"; fi

code=0
scan "$TARGET" --shard "$SHARD" --fail-on "$FAIL_ON" --baseline "$baseline" --strict="$strict" --annotate \
  --output "$work/report.txt" --sarif "$reports/report.sarif" --html "$reports/report.html" \
  --markdown "$work/summary.md" --propose "$reports/policy" || code=$?
output exit-code "$code"
[ -f "$reports/report.sarif" ] || exit 0

quoted cat "$work/report.txt"
output sarif "$reports/report.sarif"
output reports "$reports"
{
  cat "$work/summary.md"
  if $strict && grep -q 'until it is approved' "$work/summary.md"; then
    printf '\nA maintainer approves these by adding the label %s, or adding it again after a push.\n' "$LABEL"
  fi
  if [ -d "$reports/policy" ]; then
    printf '\nThe policy that this code needs is in the artifact of this run, under policy/.\n'
  fi
} >>"${GITHUB_STEP_SUMMARY:-/dev/null}"

# Code scanning closes the alerts that an upload lacks, and a baseline would lack them too.
jq -e '.runs[0].invocations[0].executionSuccessful' "$reports/report.sarif" >/dev/null || exit 0
output complete true

if [ "$UPLOAD" = true ]; then
  # upload-sarif warns of each fingerprint that is not a hash of its line, which would merge the findings
  # of one line. In an empty directory of the checkout it finds the commit, and no line to hash.
  output no-source "$(mktemp -d "${GITHUB_WORKSPACE:-$PWD}/.mcpscan.XXXXXX")"
fi

if [ "${GITHUB_EVENT_NAME:-}" = push ]; then
  rm -f "$KEPT"
  cp "$reports/report.sarif" "$KEPT"
  output keep true
fi
