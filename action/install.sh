#!/usr/bin/env bash
# Takes mcpscan from the release of the Action's own commit, if there is one that can be verified.
# Otherwise it names the build in the cache, and says whether a build would need Go installed.
# shellcheck source=action/common.sh
. "$(dirname "$0")/common.sh"

# release prints the tag and the commit of the release that the workflow's ref stands for.
release() {
  # shellcheck disable=SC2016 # $ref is jq's
  gh api --paginate "repos/$ACTION_REPOSITORY/tags" | jq -rs --arg ref "$ACTION_REF" '
    add | map(select((.name | test("^v[0-9]+[.][0-9]+[.][0-9A-Za-z.-]+$")) and (.name == $ref or .commit.sha == $ref)))
    | first // empty | "\(.name) \(.commit.sha)"'
}

download() {
  local tag commit system archive dir
  case $RUNNER_OS-${RUNNER_ARCH:-} in
    Linux-X64) system=linux_amd64 ;;
    Linux-ARM64) system=linux_arm64 ;;
    macOS-X64) system=darwin_amd64 ;;
    macOS-ARM64) system=darwin_arm64 ;;
    *) return 1 ;;
  esac
  read -r tag commit < <(release) || return 1
  archive=mcpscan_${tag#v}_$system.tar.gz
  dir=$(mktemp -d "$RUNNER_TEMP/mcpscan.XXXXXX")
  gh release download "$tag" --repo "$ACTION_REPOSITORY" --pattern "$archive" --dir "$dir" || return 1
  # A release's files can be replaced, and its checksums with them. The signature cannot.
  if ! gh attestation verify "$dir/$archive" --repo "$ACTION_REPOSITORY" --source-digest "$commit" \
    --signer-workflow "$ACTION_REPOSITORY/.github/workflows/release.yml"; then
    echo "::warning title=mcpscan::$archive could not be verified, so mcpscan is built from source."
    return 1
  fi
  tar -xzf "$dir/$archive" -C "$RUNNER_TEMP" mcpscan && "$RUNNER_TEMP/mcpscan" --version
}

# source_digest SCRATCH changes with every file that a build may read.
source_digest() {
  cd "$GITHUB_ACTION_PATH"
  find . \( -name '.?*' -o -name testdata -o -name node_modules \) -prune -o -type f -print | LC_ALL=C sort >"$1"
  { cat "$1"; tr '\n' '\0' <"$1" | xargs -0 cat; } | digest
}

if [ -n "$ACTION_REF" ] && command -v gh >/dev/null && download; then exit 0; fi

output key "mcpscan-build-$RUNNER_OS-${RUNNER_ARCH:-}-${ImageOS:-}-$(source_digest "$RUNNER_TEMP/mcpscan-files")"
# Since 1.21, any Go fetches the version that go.mod names.
if [ -z "$(go env GOTOOLCHAIN 2>/dev/null)" ]; then output needs-go true; fi
