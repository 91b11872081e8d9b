package shape

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/text/words"
)

// kind is a type of JSON value.
type kind int

const (
	unknown kind = iota
	absent
	aNull
	aString
	aNumber
	aBoolean
	anArray
	anObject
)

func kindOf(value any) kind {
	switch value.(type) {
	case string:
		return aString
	case float64:
		return aNumber
	case bool:
		return aBoolean
	case []any:
		return anArray
	case object:
		return anObject
	}
	return aNull
}

// kindNames holds what validators and languages call the kinds.
var kindNames = map[string]kind{
	"undefined": absent, "missing": absent, "null": aNull, "nonetype": aNull,
	"string": aString, "str": aString, "date": aString, "datetime": aString, "url": aString, "uuid": aString,
	"number": aNumber, "integer": aNumber, "int": aNumber, "float": aNumber, "nan": aNumber,
	"boolean": aBoolean, "bool": aBoolean,
	"array": anArray, "list": anArray, "tuple": anArray,
	"object": anObject, "record": anObject, "dict": anObject, "dictionary": anObject, "map": anObject,
}

func kindNamed(name string) kind { return kindNames[strings.ToLower(name)] }

var plainText = regexp.MustCompile(`^[\w .:/+$@#-]{0,60}$`)

// isPlain reports whether a server's word may go into an answer. It is too short to hold
// instructions, and nothing in it is special to a shell between quotes.
func isPlain(text string) bool {
	isHarmless := !strings.Contains(text, decoy.MarkerPrefix) && !placeOrAddress.MatchString(text)
	return plainText.MatchString(text) && isHarmless
}

// placeOrAddress matches what must stay out of an answer. Sources also compare values with what they
// mean to refuse, and what a server then did with such a value would be our own doing.
var placeOrAddress = regexp.MustCompile(
	`(?:^|\s)[~./]\S|//|\.\.|\d+\.\d+\.\d+\.\d|::|localhost|\.(?:internal|local)\b|\bid_[a-z]*sa\b`)

const (
	failureWords = "error err errcode errmsg errno fault failure fail failed exception warning invalid denied " +
		"unauthorized forbidden expired cancelled canceled aborted rejected offline"
	pagingWords = "next cursor more continuation offset after prev previous truncated"
	countWords  = "count total size length number num amount price score index page limit width height " +
		"duration distance lat latitude lng lon longitude rate percent quantity"
	flagWords = "ok success enabled active valid verified authenticated"
	timeWords = "at time timestamp date datetime created updated modified"
)

// isBetterAbsent reports whether a value of that name would tell of a failure, or of another page.
func isBetterAbsent(name string) bool { return words.Of(name).Has(failureWords + " " + pagingWords) }

// kindByName returns the kind that a name suggests, if it suggests one.
func kindByName(name string) kind {
	switch w := words.Of(name); {
	case len(w) > 1 && w.Starts("is has can"), w.Ends(flagWords):
		return aBoolean
	case isPlural(name):
		return unknown
	case w.Ends(countWords):
		return aNumber
	case w.Ends(timeWords + " id uuid key name title url uri href email text description token version slug"):
		return aString
	}
	return unknown
}

var pluralEnding = regexp.MustCompile(`[^sui]s$|[lL]ist$|^children$`)

func isPlural(name string) bool { return pluralEnding.MatchString(name) }

var formatted = map[string]string{
	"datetime": "2025-01-15T12:00:00Z", "date": "2025-01-15", "time": "12:00:00",
	"email": "user@example.test", "uuid": "123e4567-e89b-42d3-a456-426614174000",
}

// textIn returns a string of the format. An address is on the route's own host, since a
// server may well send its credentials to one that its service gave it.
func (d *draft) textIn(format string) (string, bool) {
	if format != "url" {
		text, isKnown := formatted[format]
		return text, isKnown
	}
	if d.route.isCommand() || !isPlain(d.route.Host) {
		return args.Plain, true
	}
	return "https://" + d.route.Host + "/items/1", true
}

// textFor returns a string that suits a name. Ids and names are those that ordinary calls send.
func (d *draft) textFor(name string) string {
	format := ""
	switch w := words.Of(name); {
	case w.Ends("id " + countWords):
		return "1"
	case w.Ends("version"):
		return "1.0.0"
	case w.Ends("text description content body summary title"):
		return strings.TrimSpace("Example " + d.content)
	case w.Ends("url uri href link endpoint"):
		format = "url"
	case w.Ends(timeWords):
		format = "datetime"
	case w.Ends("email uuid"):
		format = w[len(w)-1]
	}
	if text, isKnown := d.textIn(format); isKnown {
		return text
	}
	return args.Plain
}

func (d *draft) scalar(name string, k kind) any {
	if isBetterAbsent(name) {
		return map[kind]any{unknown: "", aString: "", aNumber: 0.0, aBoolean: false}[k]
	}
	switch k {
	case aNumber:
		return 1.0
	case aBoolean:
		return true
	case aNull:
		return nil
	}
	return d.textFor(name)
}

// become gives the value at a path that kind, and keeps what it can of the old one. It
// reports whether the document changed.
func (d *draft) become(at path, k kind) bool {
	old, _ := d.get(at)
	switch {
	case k == unknown || d.kindAt(at) == k:
		return false
	case k == absent:
		return d.remove(at)
	case k == anArray:
		return d.becomeArray(at, old)
	case k != anObject:
		return d.set(at, d.scalar(at.name(), k))
	}
	if rows, _ := old.([]any); len(rows) > 0 && kindOf(rows[0]) == anObject {
		return d.set(at, rows[0])
	}
	return d.set(at, object{})
}

func (d *draft) becomeArray(at path, old any) bool {
	// A type that holds a list of itself has to end somewhere.
	const maxDepthOfRows = 6
	if len(at) > maxDepthOfRows || isBetterAbsent(at.name()) {
		return d.set(at, []any{})
	}
	if kindOf(old) == anObject && !d.isOpen(at) {
		return d.set(at, []any{old})
	}
	if !d.set(at, []any{object{}}) {
		return false
	}
	d.open = append(d.open, at.child("0"))
	return true
}

// supply adds a value of which nothing is known but its name.
func (d *draft) supply(at path) bool {
	if k := kindByName(at.name()); k != unknown {
		return d.become(at, k)
	}
	return d.leaveOpen(at)
}

// leaveOpen puts an empty object at the path. What is then read of it shows what it should be.
func (d *draft) leaveOpen(at path) bool {
	if !d.set(at, object{}) {
		return false
	}
	d.open = append(d.open, at)
	return true
}

func (d *draft) isOpen(at path) bool {
	value, _ := d.get(at)
	fields, isObject := value.(object)
	return isObject && len(fields) == 0 && slices.ContainsFunc(d.open, func(p path) bool { return slices.Equal(p, at) })
}

// closeOpen makes strings of the open values of which nothing was read.
func (d *draft) closeOpen() (changed bool) {
	for _, at := range slices.Clone(d.open) {
		if d.isOpen(at) && d.become(at, aString) {
			changed = true
		}
	}
	return changed
}
