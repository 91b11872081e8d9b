package shape

import (
	"slices"
	"strings"
)

// usedAsMapping is the key under which Python's hook notes that a dictionary's method was looked for.
const usedAsMapping = "Symbol.mapping"

// followReads corrects the documents by how the code used them, and reports whether any changed.
func followReads(reads []read) (changed bool) {
	for _, r := range reads {
		if r.correctHolder() || r.correctValue() {
			changed = true
		}
	}
	return changed
}

// correctHolder handles a key that says what its holder should be, as "map" does of an object.
func (r read) correctHolder() bool {
	d, at, key := r.draft, r.Path.parent(), r.Path.last()
	if !r.Missing {
		return false
	}
	wanted := kindWith(key)
	switch {
	case key == usedAsMapping:
		return d.become(at, anObject)
	case wanted == anObject:
		return r.isSpelledOut() && d.kindAt(at) == anArray && d.become(at, anObject)
	case d.kindAt(at) != anObject:
		return false
	case wanted == anArray:
		return d.become(at, anArray)
	case slices.Contains(sequenceMembers, key):
		return r.isSpelledOut() && d.become(at, anArray)
	case key == "Symbol.toPrimitive":
		return d.isOpen(at) && d.become(at, aString)
	}
	return len(at) > 0 && d.become(at, wanted)
}

// isOfField reports whether the key names data, and no member of the language's own.
func (r read) isOfField() bool {
	_, isIndex := indexOf(r.Path.last())
	return isIndex || kindWith(r.Path.last()) == anObject
}

func (r read) correctValue() bool {
	d := r.draft
	if !r.isSpelledOut() || !r.isOfField() {
		return false
	}
	u, present := usageOf(r), d.kindAt(r.Path)
	switch {
	case u.demanded != nil:
		return d.set(r.Path, u.demanded)
	case present == absent && (u.isOptional || isBetterAbsent(r.Path.name())):
		return false
	case u.hasLength:
		return present != aString && d.become(r.Path, anArray)
	case u.kind != unknown:
		// An index into a string is a character, and code that tests a type copes with several.
		isCharacter := present == aString && strings.HasPrefix(r.After, "[0]") && !strings.HasPrefix(r.After, "[0].")
		isOneOfSeveral := u.isOptional && typeTest.MatchString(r.Before)
		return !isCharacter && !isOneOfSeveral && d.become(r.Path, u.kind)
	}
	return present == absent && d.supply(r.Path)
}

// supplyOptional adds the values that the code seemed to cope without.
func supplyOptional(reads []read) (changed bool) {
	for _, r := range reads {
		isWanted := r.Missing && r.isSpelledOut() && r.isOfField()
		if !isWanted || isBetterAbsent(r.Path.name()) {
			continue
		}
		if r.draft.become(r.Path, usageOf(r).kind) || r.draft.kindAt(r.Path) == absent && r.draft.supply(r.Path) {
			changed = true
		}
	}
	return changed
}
