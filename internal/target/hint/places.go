package hint

import "bytes"

// Limits on searching source, which may be a bundle of many megabytes.
const (
	maxPlaces  = 400
	maxContext = 160
)

// Place is where the source has a word. From starts with the word, and Before ends just ahead of it.
type Place struct{ Before, From []byte }

// Places returns the first places where the source has the word, each with a little text around it.
func (h Hints) Places(word string) (places []Place) {
	for _, source := range h.Sources {
		for at := 0; len(places) < maxPlaces && word != ""; at += len(word) {
			ahead := bytes.Index(source.Text[at:], []byte(word))
			if ahead < 0 {
				break
			}
			at += ahead
			start, end := max(0, at-maxContext), min(len(source.Text), at+maxContext)
			places = append(places, Place{Before: source.Text[start:at], From: source.Text[at:end]})
		}
	}
	return places
}
