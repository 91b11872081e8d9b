// Package expression answers questions about the regular expressions with which
// scanned code checks its input.
package expression

import (
	"regexp/syntax"
	"slices"
)

// Admits reports whether the caller can choose to put r in a match.
func Admits(re *syntax.Regexp, r rune) bool {
	switch re.Op {
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return true
	case syntax.OpLiteral:
		return slices.Contains(re.Rune, r)
	case syntax.OpCharClass:
		for bounds := range slices.Chunk(re.Rune, 2) {
			if bounds[0] <= r && r <= bounds[1] {
				return true
			}
		}
	}
	return slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return Admits(sub, r) })
}
