package provenance

import "strings"

const (
	// The layers of one input may add up to workFactor times its size, plus workFloor.
	workFactor = 64
	workFloor  = 1 << 20
	// guessFactor is the same for layers under a guessed XOR key.
	guessFactor = 8
	// maxInflated bounds all that one input's compressed streams expand to.
	maxInflated = 8 << 20
)

// Limits is a set of the limits at which a search left part of its input undecoded.
type Limits uint8

const (
	inflationLimit Limits = 1 << iota
	workLimit
	pixelLimit
)

// String gives the causes, as a clause.
func (l Limits) String() string {
	var causes []string
	if l&inflationLimit != 0 {
		causes = append(causes, "compressed data expands beyond the inflation limit")
	}
	if l&workLimit != 0 {
		causes = append(causes, "decoding takes more than the work limit")
	}
	if l&pixelLimit != 0 {
		causes = append(causes, "an image has too many pixels")
	}
	return strings.Join(causes, ", and ")
}

// allowance is the bytes that may still be decoded, tried under XOR, and inflated.
type allowance struct {
	work, guesswork, inflatable int
	// cut is set once a compressed stream was not read to its end.
	cut bool
}

func newAllowance(size int) allowance {
	return allowance{
		work:       workFactor*size + workFloor,
		guesswork:  guessFactor*size + workFloor,
		inflatable: maxInflated,
	}
}

// reached leaves guesswork out, because wrong keys use it up on ordinary data.
func (a *allowance) reached() (l Limits) {
	if a.cut {
		l |= inflationLimit
	}
	if a.work < 0 {
		l |= workLimit
	}
	return l
}

func (s *search) limits() Limits {
	if s.pixels.reached() != 0 {
		return s.reached() | pixelLimit
	}
	return s.reached()
}
