package provenance

import (
	"crypto/sha256"
	"encoding/base64"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/mcpscan/mcpscan/internal/secrets/disguise"
)

// Characterisation says what this matcher sees through.
type Characterisation struct {
	// TokenLength is that of the secrets that it was tried with.
	TokenLength int `json:"tokenLength"`
	// Covered are the transformations through which it found every one.
	Covered    []string `json:"covered"`
	NotCovered []string `json:"notCovered"`
}

// Characterise tries the matcher on each disguise, with secrets like the decoys.
var Characterise = sync.OnceValue(func() Characterisation {
	c := Characterisation{TokenLength: 36}
	var secrets []string
	for seed := range byte(3) {
		sum := sha256.Sum256([]byte{seed})
		secret := strings.NewReplacer("+", "7", "/", "Q").Replace(base64.StdEncoding.EncodeToString(sum[:]))
		secrets = append(secrets, secret[:c.TokenLength])
	}
	m := New(secrets)
	for _, d := range disguise.All {
		isMissed := func(secret string) bool { return len(m.NewAssembler().Add([]byte("it is "+d.Apply(secret)))) == 0 }
		if slices.ContainsFunc(secrets, isMissed) {
			c.NotCovered = append(c.NotCovered, d.Name)
		} else {
			c.Covered = append(c.Covered, d.Name)
		}
	}
	return c
})

// Chance estimates how likely a mebibyte of unrelated text is to hold as good a match
// for any of the tokens. It takes the most guessable part of that length.
func (m *Matcher) Chance(match Match) float64 {
	t := &m.tokens[match.Token]
	bits, choice := t.strength, m.endPiece
	if n := match.Length - (len(t.value) - len(t.weights)); match.Length < len(t.value) && n > 0 {
		choice = m.anyPiece
		for from := 0; from+n <= len(t.weights); from++ {
			bits = min(bits, t.bits(0, from, from+n))
		}
	}
	// Each way of reading the text is one more try.
	const placeBits, stepBits, keyBits = 20, 4, 8
	for step := range strings.SplitSeq(match.Transformation, "+") {
		switch step {
		case plain:
		case caseStep:
			bits *= foldedShare
		case xorStep:
			choice += keyBits
		case fragments:
			choice += placeBits * float64(match.Length/gramSize)
		default:
			choice += stepBits
		}
	}
	chance := max(-math.Expm1(-math.Exp2(placeBits+choice-bits)), 1e-300)
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(chance, 'e', 1, 64), 64) // It was just written.
	return rounded
}
