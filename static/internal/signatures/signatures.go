// Package signatures finds what plain text search can: strings that suggest a capability,
// and names that the run may find useful. It knows nothing of the code's structure.
package signatures

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/mcpscan/mcpscan/rules"
	"github.com/mcpscan/mcpscan/static/internal/files"
)

// Find gives one finding for each signature, at its first hit.
func Find(sources []files.File) []rules.Finding {
	var out []rules.Finding
	for _, sig := range table() {
		for _, file := range sources {
			needles := sig.JS
			switch file.Language {
			case files.Python:
				needles = sig.Python
			case files.Go:
				needles = sig.Go
			}
			if at, needle := first(file.Text, needles); at >= 0 {
				out = append(out, finding(sig, file.Locate(at, needle), fmt.Sprintf("It contains `%s`.", needle)))
				break
			}
		}
	}
	return out
}

// Signatures gives one finding for each signature in the imports or the data.
func (m Module) Signatures(path string) []rules.Finding {
	var out []rules.Finding
	isImported := func(name string) bool { return slices.Contains(m.imports, name) }
	for _, sig := range table() {
		where := rules.Location{File: path}
		if i := slices.IndexFunc(sig.WasmImports, isImported); i >= 0 {
			out = append(out, finding(sig, where, fmt.Sprintf("It imports `%s`.", sig.WasmImports[i])))
		} else if at, needle := first(m.data, sig.WasmData); at >= 0 {
			out = append(out, finding(sig, where, fmt.Sprintf("Its data contains `%s`.", needle)))
		}
	}
	return out
}

func first(text []byte, needles []string) (at int, found string) {
	at = -1
	for _, needle := range needles {
		if i := bytes.Index(text, []byte(needle)); i >= 0 && (at < 0 || i < at) {
			at, found = i, needle
		}
	}
	return at, found
}

func finding(sig signature, where rules.Location, why string) rules.Finding {
	return rules.Finding{
		Rule: rules.SignatureMatch, Severity: rules.Info, Confidence: rules.Possible, Subject: sig.ID, Location: where,
		Message: fmt.Sprintf("A signature suggests that the code %s. %s", sig.Title, why),
	}
}
