package private

import (
	"github.com/mcpscan/mcpscan/internal/secrets"
	"github.com/mcpscan/mcpscan/internal/secrets/provenance"
)

// Mask returns a function that replaces each real secret in a text, encoded or not, with its file's name.
// A plain word is left, since it would be found in honest text.
func (files Files) Mask() func(string) string {
	var values, names []string
	for _, file := range files.List {
		for _, s := range file.Secrets {
			if secrets.IsDistinctive(s.Token()) && len(values) < MaxFollowed {
				values, names = append(values, s.Token()), append(names, file.Name)
			}
		}
	}
	matcher := provenance.New(values)
	return func(text string) string {
		if len(values) == 0 {
			return text
		}
		masked, _ := matcher.Redact(text, func(i int) string { return "<a secret of " + names[i] + ">" })
		return masked
	}
}

// MaxFollowed bounds the secrets of a project that are looked for elsewhere. All are replaced.
const MaxFollowed = 1000
