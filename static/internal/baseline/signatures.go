// Package baseline finds what plain text search can: signatures, and names
// that the run may find useful. It knows nothing of the code's structure.
package baseline

import (
	"bytes"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/mcpscan/mcpscan/rules"
	"github.com/mcpscan/mcpscan/static/internal/files"
)

// Signatures gives one finding for each signature, at its first hit.
func Signatures(sources []files.File) []rules.Finding {
	var out []rules.Finding
	for _, sig := range rules.Signatures() {
		for _, file := range sources {
			needles := sig.JS
			switch file.Language {
			case files.Python:
				needles = sig.Python
			case files.Go:
				needles = sig.Go
			}
			if at, needle := first(file.Text, needles); at >= 0 {
				before := file.Text[:at]
				line := 1 + bytes.Count(before, []byte("\n"))
				column := 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
				where := rules.Location{File: file.Path, Line: line, Column: column, EndLine: line, EndColumn: column + len(needle)}
				out = append(out, finding(sig, where, fmt.Sprintf("It contains `%s`.", needle)))
				break
			}
		}
	}
	return out
}

// Signatures gives one finding for each signature in the imports or the data.
func (m Module) Signatures(path string) []rules.Finding {
	var out []rules.Finding
	for _, sig := range rules.Signatures() {
		where := rules.Location{File: path}
		if i := slices.IndexFunc(sig.WasmImports, func(name string) bool { return slices.Contains(m.imports, name) }); i >= 0 {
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

func finding(sig rules.Signature, where rules.Location, why string) rules.Finding {
	return rules.Finding{
		Rule: rules.SignatureMatch, Severity: rules.Info, Confidence: rules.Possible, Subject: sig.ID, Location: where,
		Message: fmt.Sprintf("A signature suggests that the code %s. %s", sig.Title, why),
	}
}
