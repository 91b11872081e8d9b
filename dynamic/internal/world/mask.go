package world

import (
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/secrets/provenance"
)

// mask hides the credentials among the first so many decoys.
type mask struct {
	decoysSeen int
	names      []string
	matcher    *provenance.Matcher
}

func newMask(decoys []decoy.Decoy) *mask {
	m := &mask{decoysSeen: len(decoys)}
	var tokens []string
	for _, d := range decoys {
		if d.Class == decoy.Secret {
			m.names = append(m.names, d.Name)
			tokens = append(tokens, d.Token)
		}
	}
	m.matcher = provenance.New(tokens)
	return m
}

// Mask replaces each credential that the server has been given with its name. Some are
// real, since the user can pass them.
func (w *World) Mask(text string) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.mask == nil || w.mask.decoysSeen != len(w.decoys.Decoys) {
		w.mask = newMask(w.decoys.Decoys)
	}
	masked, _ := w.mask.matcher.Redact(text, func(i int) string { return "<" + w.mask.names[i] + ">" })
	return decoy.MaskHidden(masked, w.decoys.Decoys)
}
