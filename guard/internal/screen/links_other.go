//go:build !linux

package screen

// linkless has no quick answer on this system.
func linkless(string) bool { return false }
