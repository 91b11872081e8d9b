# shellcheck shell=bash
# What the Action's steps share. Their inputs come through the environment.
set -euo pipefail

# event prints a field of the workflow's event, or nothing.
event() {
  if [ -f "${GITHUB_EVENT_PATH:-}" ]; then jq -r "$@" "$GITHUB_EVENT_PATH"; fi
}

output() { printf '%s=%s\n' "$1" "$2" >>"$GITHUB_OUTPUT"; }

digest() { git hash-object --stdin | cut -c1-16; }

# in_target runs git in the target's directory.
in_target() {
  if [ -d "$TARGET" ]; then git -C "$TARGET" "$@"; else git -C "$(dirname -- "$TARGET")" "$@"; fi
}

# quoted runs a command whose output the runner must not take for commands of its own.
quoted() {
  local end code=0
  end=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
  echo "::stop-commands::$end"
  "$@" 2>&1 || code=$?
  printf '\n::%s::\n' "$end"
  return "$code"
}
