package poison

import (
	"encoding/json"
	"iter"
	"regexp"
	"strings"
)

// dataStart finds where JSON, or Python's way of printing it, starts after a short heading.
var dataStart = regexp.MustCompile(`^(?:[^\n=;{\[]*\n){0,3}?[^\n=;{\[]*?([\[{][\s\[{(]*["'])`)

// splitData parts a reply that is data from its heading. There is no data in other
// text, nor in a file of JSON Lines, whose strings are quotations like any file's.
func splitData(reply string) (heading, data string) {
	const longestHeading = 300
	head := reply[:min(len(reply), longestHeading)]
	if !strings.ContainsAny(head, "[{") {
		return reply, ""
	}
	at := dataStart.FindStringSubmatchIndex(head)
	if at == nil {
		return reply, ""
	}
	heading, data = reply[:at[2]], strings.TrimRight(reply[at[2]:], "` \t\r\n")
	closed := strings.HasSuffix(data, "}") || strings.HasSuffix(data, "]")
	isProse := heading != "" && !closed
	isOneValueALine := strings.Count(data, "}\n{") >= 2 && !strings.Contains(data, "\n}")
	if isProse || isOneValueALine {
		return reply, ""
	}
	return heading, data
}

// jsonStrings yields the strings of valid JSON that are long enough to hold an order.
// It is many times quicker than a decoder, which matters in the guard.
func jsonStrings(data string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for {
			start := strings.IndexByte(data, '"')
			if start < 0 {
				return
			}
			end := start + 1
			for data[end] != '"' {
				if data[end] == '\\' {
					end++
				}
				end++
			}
			literal := data[start : end+1]
			data = data[end+1:]
			if len(literal) >= shortestOrder && !yield(unescape(literal)) {
				return
			}
		}
	}
}

func unescape(literal string) string {
	if !strings.Contains(literal, `\`) {
		return literal[1 : len(literal)-1]
	}
	var text string
	_ = json.Unmarshal([]byte(literal), &text) // The whole document is valid.
	return text
}
