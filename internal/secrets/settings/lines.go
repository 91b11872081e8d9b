package settings

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// This file reads the formats that have no one grammar: INI and its kin, XML, code, and a key alone.

var (
	comment     = regexp.MustCompile(`(?m)(?:^|[\s,])(?:#|//).*$|(?s:/\*.*?\*/)`)
	yamlComment = regexp.MustCompile(`(?:^|\s)#`)
	// label matches a name and what joins it to its value, a section's heading, an XML tag, or a quote.
	label = regexp.MustCompile(`(?m)^\[{1,2}([\w .:"'@/-]+)\]{1,2}\r?$|<([\w.:-]+)>|` +
		`["']?([\w.@-]+)["']?\]?(?:: ?str(?:ing)?\b)?[ \t]*(?::=|=>|=|:)[ \t]*|^[ \t]*-[ \t]+|["'` + "`]")
	// netrcLabel is for .netrc, and servers' own files such as redis.conf, which join them by a space.
	netrcLabel = regexp.MustCompile(`(?im)(?:^|[ \t])(\w*(?:password|pass|token|secret))` +
		`[ \t]+"?([^\s=:"]\S*?)"?(?:\s|$)`)
	quoted  = regexp.MustCompile(`^(?:(?s:""".*?"""|'''.*?''')|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|` + "`[^`]*`)")
	bareEnd = regexp.MustCompile(`[ \t]+[#;][ \t]|[ \t]*(?:\*/|\r?\n|$)`)
	// passwordRow matches a line of .pgpass.
	passwordRow = regexp.MustCompile(`(?m)^[^:\s]+:(?:\d+|\*):[^:\s]+:[^:\s]+:(\S+)`)
	loneValue   = regexp.MustCompile(`(?m)^[ \t]*(\w+://\S+|[^\s=:\[#;<"']+=*)[ \t]*\r?$`)
)

var codeExtensions = strings.Fields(".js .cjs .mjs .ts .cts .mts .py .go .rb .php")

// IsCode reports whether a file is a program, in which only a string can be a secret.
func IsCode(name string) bool {
	return slices.Contains(codeExtensions, strings.ToLower(filepath.Ext(name)))
}

func lineFields(name, text string) []field {
	if IsCode(name) {
		return labelledFields(text, false)
	}
	var fields []field
	whole := func(start, end int, key string) {
		fields = append(fields, field{start, end, []string{key}, text[start:end]})
	}
	for _, m := range passwordRow.FindAllStringSubmatchIndex(text, -1) {
		whole(m[2], m[3], "password")
	}
	isSpaced := strings.HasSuffix(name, "netrc") || strings.HasSuffix(name, ".conf")
	for _, m := range netrcLabel.FindAllStringSubmatchIndex(text, -1) {
		if isSpaced {
			whole(m[4], m[5], text[m[2]:m[3]])
		}
	}
	// A file that holds one value is named after it.
	key := ""
	if len(strings.Fields(text)) == 1 {
		key = strings.TrimSuffix(filepath.Base(name), ".txt")
	}
	for _, m := range loneValue.FindAllStringSubmatchIndex(text, -1) {
		whole(m[2], m[3], key)
	}
	return append(fields, labelledFields(text, true)...)
}

// labelledFields finds each string, and if bare is set each value without quotes. One with no name
// of its own has the last name before it on its line, or that of the list which it is in.
func labelledFields(text string, bare bool) (fields []field) {
	var section, keys []string
	const maxUnclosed = 20
	inList, unclosed := false, 0
	for at := 0; at < len(text); {
		m := label.FindStringSubmatchIndex(text[at:])
		if m == nil {
			break
		}
		group := func(n int) string { return text[at+max(0, m[2*n]) : at+max(0, m[2*n+1])] }
		skipped, matched, start := text[at:at+m[0]], group(0), at+m[1]
		if strings.ContainsAny(skipped, "])}") || !inList && strings.Contains(skipped, "\n") {
			keys, inList = section, false
		}
		ends := bareEnd
		switch {
		case group(1) != "" && bare:
			section, at = []string{group(1)}, start
			continue
		case group(2) != "":
			keys, ends = under(section, group(2)), tagStart
		case group(3) != "":
			keys, inList = under(section, group(3)), opensList.MatchString(text[start:])
			if matched[0] == '"' {
				ends = memberEnd
			}
		case matched == "`" && bare:
			at = start
			continue
		case strings.ContainsAny(matched, "\"'`"):
			start = at + m[0] + strings.IndexAny(matched, "\"'`")
		}
		if !bare {
			ends = nil
		}
		at += m[1]
		if f, next, ok := valueAt(text, start, ends); ok {
			f.keys = keys
			fields, at = append(fields, f), next
		} else if start < len(text) && strings.Contains(`"'`, text[start:start+1]) {
			// Each open quote costs a search of its line.
			unclosed++
			if unclosed > maxUnclosed {
				at = start + len(restOfLine.FindString(text[start:]))
			}
		}
	}
	return fields
}

var (
	tagStart   = regexp.MustCompile(`\s*(?:<|$)`)
	memberEnd  = regexp.MustCompile(`\s*(?:[,}\n]|$)`)
	opensMore  = regexp.MustCompile("^[\"'`[{(|>&]")
	restOfLine = regexp.MustCompile(`^.*`)
	opensList  = regexp.MustCompile(`^[\[(\r\n]`)
)

// valueAt reads a string, or else a bare value as far as ends, if that is set. It also returns where it stopped.
func valueAt(text string, start int, ends *regexp.Regexp) (f field, next int, ok bool) {
	literal := quoted.FindString(text[start:])
	next = start + len(literal)
	switch {
	case strings.HasPrefix(literal, "`"):
		f = field{start: start + 1, end: next - 1}
	case literal != "":
		f = unquoted(text, start, next, nil, "")
	case ends == nil || opensMore.MatchString(text[start:]):
		return f, start, false
	default:
		next = start + ends.FindStringIndex(text[start:])[0]
		f = field{start: start, end: next}
	}
	f.value = text[f.start:f.end]
	return f, next, next > start
}
