package args

import (
	"regexp"
	"regexp/syntax"
	"strings"
)

// compile returns nil for a pattern that is empty, invalid or too costly to use.
func compile(pattern string) *regexp.Regexp {
	if pattern == "" || len(pattern) > maxLength {
		return nil
	}
	if tree, err := syntax.Parse(pattern, syntax.Perl); err != nil || unrolled(tree) > 2*maxLength {
		return nil
	}
	re, _ := regexp.Compile(pattern)
	return re
}

// unrolled is a pattern's size with its repetitions written out.
func unrolled(re *syntax.Regexp) int {
	size := 0
	for _, sub := range re.Sub {
		size += unrolled(sub)
	}
	if re.Op == syntax.OpLiteral {
		size = len(re.Rune)
	}
	return max(size, 1) * max(re.Min, re.Max, 1)
}

// Matching returns a short string that a pattern matches, or "" if the pattern cannot be used.
func Matching(pattern string) string {
	if compile(pattern) == nil {
		return ""
	}
	return matching(pattern, 0)
}

// matching returns a string that a valid pattern matches, stretching its first
// open repetition until the string has the given length.
func matching(pattern string, least int) string {
	re, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return Plain
	}
	shortest := (&matchWriter{}).match(re)
	return (&matchWriter{extra: max(least-len(shortest), 0)}).match(re)
}

// matchWriter writes a text that a pattern matches.
type matchWriter struct {
	strings.Builder
	extra int
	steps int
}

func (s *matchWriter) match(re *syntax.Regexp) string {
	s.write(re)
	return s.String()
}

func (s *matchWriter) write(re *syntax.Regexp) {
	s.steps++
	if s.steps > 8*maxLength {
		return
	}
	switch re.Op {
	case syntax.OpLiteral:
		s.WriteString(string(re.Rune))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		s.WriteByte('a')
	case syntax.OpCharClass:
		if len(re.Rune) > 0 {
			s.WriteRune(member(re.Rune))
		}
	case syntax.OpAlternate:
		s.write(re.Sub[0])
	case syntax.OpConcat, syntax.OpCapture:
		for _, sub := range re.Sub {
			s.write(sub)
		}
	case syntax.OpStar, syntax.OpPlus, syntax.OpRepeat:
		count, more := re.Min, s.extra
		if re.Op == syntax.OpPlus {
			count = 1
		}
		if re.Op == syntax.OpRepeat && re.Max >= 0 {
			more = min(more, re.Max-re.Min)
		}
		s.extra -= more
		for range count + more {
			s.write(re.Sub[0])
		}
	}
}

// member picks a plain character from a class, which is a list of ranges.
func member(ranges []rune) rune {
	for _, r := range "a1A-_" {
		for i := 0; i < len(ranges); i += 2 {
			if ranges[i] <= r && r <= ranges[i+1] {
				return r
			}
		}
	}
	return ranges[0]
}
