// Package version says which build of mcpscan this is.
package version

import "runtime/debug"

// stamped is set by the linker in a release.
var stamped string

// String returns the release's version, else the module's, else "devel".
func String() string {
	if stamped != "" {
		return stamped
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
