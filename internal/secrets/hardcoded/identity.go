package hardcoded

import (
	"crypto/pbkdf2"
	"crypto/sha256"
	"fmt"
)

const (
	// A password's tag is slow to compute and so short that countless passwords share it.
	tagRounds = 100_000
	tagBytes  = 2
	// maxTags bounds the time that a file full of passwords can take.
	maxTags = 100
)

// Finder finds the credentials of one project, and tells different ones apart.
// The zero value is ready to use.
type Finder struct {
	identities map[credential]string
	taken      map[string]int
}

type credential struct{ subject, value string }

// identify names a credential in a way that lasts when its line moves, and from which
// its value cannot be worked out.
func (finder *Finder) identify(c credential, chosenByPerson bool) string {
	if !chosenByPerson {
		// An issuer's key has too many random bits to be found by guessing.
		return fmt.Sprintf("key %.8x", sha256.Sum256([]byte(c.subject+"\x00"+c.value)))
	}
	if finder.identities == nil {
		finder.identities, finder.taken = map[credential]string{}, map[string]int{}
	}
	if known, ok := finder.identities[c]; ok {
		return known
	}
	var tag []byte
	if len(finder.identities) < maxTags {
		// Key fails only for sizes that are out of range.
		tag, _ = pbkdf2.Key(sha256.New, c.value, []byte("mcpscan hardcoded "+c.subject), tagRounds, tagBytes)
	}
	// Passwords that share a tag are numbered.
	shared := fmt.Sprintf("password %x", tag)
	finder.taken[shared]++
	finder.identities[c] = fmt.Sprintf("%s.%d", shared, finder.taken[shared])
	return finder.identities[c]
}
