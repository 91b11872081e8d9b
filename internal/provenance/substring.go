package provenance

import "bytes"

// Substring is the matcher that MCP-SandboxScan published, kept as a baseline
// for benchmarks. It looks, with case, for a value of four bytes or more, for
// its first 16, 24 and 32 bytes, and for the middle 24 of one over 48 bytes.
func Substring(value string, data []byte) bool {
	if len(value) < 4 {
		return false
	}
	// Whatever holds the whole value or a longer prefix holds the first 16 bytes.
	if bytes.Contains(data, []byte(value[:min(len(value), 16)])) {
		return true
	}
	middle := len(value) / 2
	return len(value) > 48 && bytes.Contains(data, []byte(value[middle-12:middle+12]))
}
