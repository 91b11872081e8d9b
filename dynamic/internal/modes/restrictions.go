package modes

import (
	"slices"

	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/text/words"
)

const (
	changeWords  = "write delete deletion destructive dangerous mutation"
	denyingWords = "disable disabled deny denied exclude excluded block blocked"
)

// Restrictions returns ways to make the server hold tools back, such as its read-only mode. There
// are at most two of a kind, and one that takes a list gets the tool that is to go or to stay.
func Restrictions(t *target.Target, hints hint.Hints, usual target.Launch, toGo, toStay string) []Switch {
	const maxOfKind = 2
	var readOnly, lists []Switch
	for _, name := range settingNames(t, hints) {
		switch w := words.Of(name); {
		case forbidsChanges(w):
			readOnly = append(readOnly, variable(name, spelling(hints, name, yes)))
		case w.Has("allow enable") && w.Has(changeWords) && slices.ContainsFunc(comparedWith(hints, name), isNo):
			readOnly = append(readOnly, variable(name, spelling(hints, name, no)))
		case w.Has("tool") && w.Has(denyingWords):
			lists = append(lists, variable(name, toGo))
		case w.Ends("tool") && w.Has("allowed enabled"):
			lists = append(lists, variable(name, toStay))
		}
	}
	if len(readOnly) == 0 {
		for _, flag := range append(documentedFlags(t.Readme), flagsIn(hints)...) {
			if forbidsChanges(words.Of(flag)) && !slices.Contains(usual.Argv, flag) {
				readOnly = append(readOnly, arguments(flag))
			}
		}
	}
	return append(distinct(readOnly, maxOfKind), distinct(lists, maxOfKind)...)
}

func forbidsChanges(w words.List) bool {
	deniesChanges := w.Has(denyingWords+" no non") && w.Has(changeWords)
	isSafeMode := w.Has("safe") && w.Has("mode")
	return isReadOnly(w) || deniesChanges || isSafeMode
}

func isNo(value string) bool { return slices.Contains(no, value) }

// spelling returns the one that the source compares a variable with, or else the first.
func spelling(hints hint.Hints, name string, spellings []string) string {
	compared := comparedWith(hints, name)
	i := slices.IndexFunc(spellings, func(s string) bool { return slices.Contains(compared, s) })
	return spellings[max(i, 0)]
}
