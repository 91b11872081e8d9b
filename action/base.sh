#!/usr/bin/env bash
# Finds the commit that this one is compared with, and names its report in the cache.
# shellcheck source=action/common.sh
. "$(dirname "$0")/common.sh"

name=$(printf '%s\n' "$TARGET" "$SHARD" "$SETTINGS" "${RUNNER_OS:-}" | digest)
key=mcpscan-$name-$(digest <"$RUNNER_TEMP/mcpscan")
rm -f "$RUNNER_TEMP/mcpscan-$name.sarif"
output kept "$RUNNER_TEMP/mcpscan-$name.sarif"
output artifact "mcpscan-${name:0:8}"
output save "$key-${GITHUB_SHA:-}"

base=$(event '.pull_request.base.sha // .merge_group.base_sha // .before // empty')
# A pull request is checked out merged into its base branch as that is now.
parents=$(in_target cat-file commit HEAD 2>/dev/null | sed -n '/^$/q; s/^parent //p' || true)
if [ -n "$base" ] && [ "$(echo "$parents" | sed -n 2p)" = "$(event '.pull_request.head.sha // "none"')" ]; then
  base=$(echo "$parents" | sed -n 1p)
elif [[ $base =~ ^0+$ ]]; then # the first push of a branch
  base=$(echo "$parents" | sed -n 1p)
fi
if [ "$BASELINE" = none ] || ! [[ $base =~ ^[0-9a-f]{40,64}$ ]]; then exit 0; fi

fetch() { in_target fetch --quiet --no-tags --depth=1 origin "$base" 2>/dev/null; }
fetch_with_token() {
  GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="http.${GITHUB_SERVER_URL:-https://github.com}/.extraheader" \
    GIT_CONFIG_VALUE_0="Authorization: basic $(printf 'x-access-token:%s' "$TOKEN" | base64 | tr -d '\n')" fetch
}
export GIT_TERMINAL_PROMPT=0
if ! in_target cat-file -e "$base^{commit}" 2>/dev/null && ! fetch && ! fetch_with_token; then
  echo "::warning title=mcpscan::The base commit $base could not be fetched, so every finding counts as new."
  exit 0
fi
output commit "$base"

# A server that is added to the list moves others to another shard.
if [ -z "$SHARD" ] || in_target diff --quiet "$base" -- mcpscan.yaml mcpscan.yml; then
  output shard "$SHARD"
  if [ "$BASELINE" = auto ]; then output restore "$key-$base"; fi
fi
