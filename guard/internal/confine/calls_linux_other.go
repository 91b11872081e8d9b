//go:build linux && !amd64 && !arm64

package confine

// Start refuses to run on this architecture.
var archNameCalls, archCommonCalls map[uint32]call
