package report

import "strings"

// SetMasker gives a finished report a masker.
func (r *Report) SetMasker(masker Masker) { r.masker = masker }

// Replacing returns a masker of one secret.
func Replacing(secret, name string) Masker { return replacer{secret, name} }

type replacer struct{ secret, name string }

func (r replacer) Mask(text string) string { return strings.ReplaceAll(text, r.secret, r.name) }
