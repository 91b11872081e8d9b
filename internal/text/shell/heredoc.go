package shell

import (
	"regexp"
	"slices"
	"strings"
)

// HereDocument is the text between "<<END" and a line that holds only END.
type HereDocument struct {
	// Command is the line up to the operator.
	Command string
	End     string
	// IsQuoted is set when nothing in the text is expanded.
	IsQuoted bool
}

var opensHereDocument = regexp.MustCompile(`(?:^|[^<])(<<-?)[ \t]*(['"\\]?)([^\s'"<>;|&()]+)[^\n]*\n`)

// HereDocumentAfter returns the here-document in which a value lands when it is added to the start of a script.
func HereDocumentAfter(start string) (_ HereDocument, isOpen bool) {
	const mostDocuments = 16
	if len(start) > maxScript {
		return HereDocument{}, false
	}
	for _, at := range opensHereDocument.FindAllStringSubmatchIndex(start, mostDocuments) {
		before, quote, end, text := start[:at[2]], start[at[4]:at[5]], start[at[6]:at[7]], start[at[1]:]
		hasEnded := slices.Contains(strings.Split(strings.ReplaceAll(text, "\t", ""), "\n"), end)
		if !hasEnded && PositionAfter(before).Quoting == Unquoted {
			command := before[strings.LastIndexByte(before, '\n')+1:]
			return HereDocument{Command: command, End: end, IsQuoted: quote != ""}, true
		}
	}
	return HereDocument{}, false
}
