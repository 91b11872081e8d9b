package micro

import (
	"encoding/json"
	"slices"
	"strings"
)

// substring is the matching of MCP-SandboxScan: a value from 4 bytes, its first 16,
// 24 and 32 bytes and, above 48, its middle 24, all as they are written.
func substring(secret, text string) bool {
	pieces := []string{secret}
	for _, n := range []int{16, 24, 32} {
		pieces = append(pieces, secret[:min(n, len(secret))])
	}
	if middle := len(secret) / 2; len(secret) > 48 {
		pieces = append(pieces, secret[middle-12:middle+12])
	}
	isInText := func(piece string) bool { return strings.Contains(text, piece) }
	return len(secret) >= 4 && slices.ContainsFunc(pieces, isInText)
}

// substringInLine is substring for a one-shot tool, of whose JSON only the longer
// leaves under most keys are read.
func substringInLine(secret, line string) bool {
	var leaves map[string]string
	if json.Unmarshal([]byte(line), &leaves) != nil {
		return substring(secret, line)
	}
	for key, leaf := range leaves {
		isRead := len(leaf) >= 12 && !slices.Contains(strings.Fields("id uuid timestamp status code version"), key)
		if isRead && substring(secret, leaf) {
			return true
		}
	}
	return false
}
