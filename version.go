package mcpscan

import (
	"runtime/debug"
	"strings"
)

// The linker sets these in a release. The repository is the one on GitHub that made it, as OWNER/NAME.
var version, repository string

// Release names what was published with a build: its GitHub Action and its container image.
type Release struct{ Action, Image string }

// Published returns this build's release, which is empty for a build from a checkout.
func Published() Release {
	if repository == "" {
		return Release{}
	}
	return Release{Action: repository + "@" + version, Image: "ghcr.io/" + strings.ToLower(repository) + ":" + version}
}

// Version returns the release's version, else the module's, else "devel".
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
