package source

import "github.com/mcpscan/mcpscan/rules"

// Unreachable turns a flow of a definition that is never registered into a note.
func Unreachable(f rules.Finding) rules.Finding {
	f.Regrade(rules.Info)
	f.Message += " No code registers or lists this definition, so no client can call it."
	return f
}
