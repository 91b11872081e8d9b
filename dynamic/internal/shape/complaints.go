package shape

import "slices"

// complaint is what a validator or a runtime says of one value.
type complaint struct {
	// at is the path as the validator saw it, which may start above or below the document's root.
	at path
	// isByName is set when at is only the end of a path, with no indexes.
	isByName bool
	// got is what it found there, if it says so.
	got kind

	// One of these says what it wants. With none, any value will do.
	kind    kind
	value   any
	format  string
	atLeast float64
	// unwanted lists keys that the object must not have.
	unwanted []string
}

// place is where a complaint applies.
type place struct {
	draft *draft
	at    path
}

// followComplaints corrects the documents, and reports whether any changed.
func followComplaints(complaints []complaint, drafts []*draft, reads []read) (changed bool) {
	const maxComplaints, maxDrafts, maxPlaces = 200, 6, 50
	complaints, drafts = complaints[:min(len(complaints), maxComplaints)], drafts[:min(len(drafts), maxDrafts)]
	// All are placed first. Once one is met, its duplicate would seem to speak of another value.
	places := make([][]place, len(complaints))
	for i, c := range complaints {
		places[i] = c.places(drafts, reads)
	}
	for i, c := range complaints {
		for _, p := range places[i][:min(len(places[i]), maxPlaces)] {
			if c.meet(p.draft, p.at) {
				changed = true
			}
		}
	}
	return changed
}

func hasSuffix(whole, end path) bool {
	return len(whole) >= len(end) && slices.Equal(whole[len(whole)-len(end):], end)
}

func (c complaint) places(drafts []*draft, reads []read) []place {
	if c.isByName {
		return c.placesByName(drafts)
	}
	// A client may wrap the document in an object of its own before it validates it.
	for _, at := range []path{c.at, c.at[min(len(c.at), 1):]} {
		for _, r := range reads {
			wasSought := r.Missing && len(at) > 0 && hasSuffix(r.Path, at)
			if wasSought && c.fits(r.draft, r.Path) {
				return []place{{r.draft, r.Path}}
			}
		}
		for _, d := range drafts {
			if found, ok := c.placeIn(d, at); ok {
				return []place{{d, found}}
			}
		}
	}
	return nil
}

// placeIn also looks below the root, since a client may validate only a part of the document.
func (c complaint) placeIn(d *draft, at path) (path, bool) {
	if c.fits(d, at) {
		return at, true
	}
	if len(at) == 0 || c.got == absent && len(at) == 1 {
		return nil, false
	}
	for _, prefix := range d.paths() {
		if whole := slices.Concat(prefix, at); c.fits(d, whole) {
			return whole, true
		}
	}
	return nil, false
}

func (c complaint) fits(d *draft, at path) bool {
	isAsDescribed := c.got == unknown || c.got == d.kindAt(at)
	return d.document != nil && d.canHold(at) && isAsDescribed
}

func (c complaint) placesByName(drafts []*draft) (places []place) {
	for _, d := range drafts {
		for _, at := range d.paths() {
			if c.got == absent {
				at = at.child(c.at.last())
			}
			// A missing key is put only at the top, where it may be looked for, and in the rows there.
			isTooDeep := c.got == absent && len(at) > 3
			if !isTooDeep && c.namesValue(at) && c.fits(d, at) {
				places = append(places, place{d, at})
			}
		}
		if len(places) > 0 {
			break
		}
	}
	return places
}

func (c complaint) namesValue(at path) bool { return at.name() == c.at.last() }

func (c complaint) meet(d *draft, at path) bool {
	switch {
	case c.unwanted != nil:
		changed := false
		for _, key := range c.unwanted {
			changed = d.remove(at.child(key)) || changed
		}
		return changed
	case c.value != nil:
		text, isText := c.value.(string)
		return (!isText || isPlain(text)) && d.set(at, c.value)
	case c.format != "":
		text, isKnown := d.textIn(c.format)
		return isKnown && d.set(at, text)
	case c.atLeast > 0:
		return d.grow(at, c.atLeast)
	case c.kind != unknown:
		return d.become(at, c.kind)
	}
	return d.kindAt(at) == absent && d.supply(at)
}

// grow brings a number or the length of an array up to a minimum.
func (d *draft) grow(at path, least float64) bool {
	value, _ := d.get(at)
	rows, isArray := value.([]any)
	if !isArray {
		return kindOf(value) == aNumber && d.set(at, least+1)
	}
	var row any = object{}
	if len(rows) > 0 {
		row = rows[0]
	}
	return d.set(at, clone(slices.Repeat([]any{row}, int(min(least, maxItems)))))
}
