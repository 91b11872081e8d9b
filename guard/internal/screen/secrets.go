package screen

import (
	"bytes"
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"

	"github.com/mcpscan/mcpscan/guard/internal/watch"
	"github.com/mcpscan/mcpscan/internal/secrets"
	"github.com/mcpscan/mcpscan/internal/secrets/hardcoded"
	"github.com/mcpscan/mcpscan/internal/secrets/provenance"
	"github.com/mcpscan/mcpscan/internal/text/safe"
)

const (
	shortestSecret  = 8
	maxKnownSecrets = 4096
)

// Secrets finds credentials in text. It is safe for concurrent use.
type Secrets struct {
	// Notice, if set, is told once of each way in which there was too much to search.
	Notice func(text string)

	known   atomic.Pointer[known]
	noticed sync.Map

	// mu guards the rest, which is what has been learnt. Nothing is forgotten: a server may still hold it.
	mu sync.Mutex
	// names holds the name of each value that is found wherever it stands.
	names map[string]string
	// assignments holds a pattern for each value that is found only after its name.
	assignments map[string]bool
	// takesColon holds the names that a file assigns with a colon.
	takesColon map[string]bool
	changed    bool
	tree       *watch.Tree
}

// known is what has been learnt, ready for searching.
type known struct {
	matcher     *provenance.Matcher
	names       []string
	assignments *regexp.Regexp
	// hasColons is set when an assignment may be written with a colon.
	hasColons bool
}

// NewSecrets learns the credentials among the variables, and those in the files
// and directly inside the directories.
func NewSecrets(environ, files []string) *Secrets {
	s := &Secrets{names: map[string]string{}, assignments: map[string]bool{}, changed: true}
	s.takesColon = map[string]bool{}
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		s.learnVariable(name, value, secrets.Names(name, value) || hardcoded.Redact(value, label) != value)
	}
	for _, place := range files {
		s.learnPlace(place)
	}
	s.publish()
	return s
}

// learnVariable learns the credentials inside a value, or else all of it if it is a secret.
func (s *Secrets) learnVariable(name, value string, isSecret bool) {
	parts := secrets.Embedded(value)
	isAddress := strings.Contains(value, "://")
	if isAddress && isSecret {
		parts = append(parts, secrets.KeysInAddress(value)...)
	}
	for _, part := range parts {
		s.learnValue(name, value[part.Start:part.End])
		if !secrets.IsDistinctive(value[part.Start:part.End]) {
			s.learnAssignment(name, value)
		}
	}
	isLearntInParts := isAddress && len(parts) > 0
	switch {
	case !isSecret, secrets.IsBlank(value), isFile(value), isLearntInParts:
	case isAddress && !secrets.Names(name, value):
	case secrets.IsDistinctive(value) && (secrets.Names(name, value) || !secrets.IsReadable(value)):
		s.learnValue(name, value)
	default:
		s.learnAssignment(name, value)
	}
}

// learnValue leaves out a plain word, which would be found in honest text.
func (s *Secrets) learnValue(name, value string) {
	isSearchable := secrets.IsDistinctive(value) && !secrets.IsBlank(value)
	if isSearchable && s.names[value] == "" && s.hasRoom() {
		s.names[value], s.changed = shortName(name), true
	}
}

var mayBeEscaped = strings.NewReplacer(`"`, `\\*"`, `'`, `\\*'`, `\\`, `\\+`)

// learnAssignment learns a value that is known for a secret only where it follows its name.
func (s *Secrets) learnAssignment(name, value string) {
	const longest = 500
	quote := func(text string) string { return regexp.QuoteMeta(strings.ToValidUTF8(text, "")) }
	sign := "="
	if s.takesColon[name] {
		sign = "[=:]"
	}
	pattern := quote(name) + `[ \t]*` + sign + `[ \t]*(?:\\?["'])?` + mayBeEscaped.Replace(quote(value))
	if !s.assignments[pattern] && len(pattern) < longest && s.hasRoom() {
		s.assignments[pattern], s.changed = true, true
	}
}

func (s *Secrets) hasRoom() bool {
	isFull := len(s.names)+len(s.assignments) >= maxKnownSecrets
	if isFull {
		s.noticeOnce("there are too many secrets to follow: those that are found from now on are not redacted")
	}
	return !isFull
}

func (s *Secrets) noticeOnce(text string) {
	if s.Notice == nil {
		return
	}
	if _, told := s.noticed.LoadOrStore(text, true); !told {
		s.Notice(text)
	}
}

// publish makes what has been learnt count.
func (s *Secrets) publish() {
	if !s.changed {
		return
	}
	values := slices.Sorted(maps.Keys(s.names))
	next := &known{matcher: provenance.New(values), hasColons: len(s.takesColon) > 0}
	for _, value := range values {
		next.names = append(next.names, s.names[value])
	}
	if patterns := slices.Sorted(maps.Keys(s.assignments)); len(patterns) > 0 {
		// Of two values that start alike, the longer is tried first.
		slices.Reverse(patterns)
		next.assignments, _ = regexp.Compile(`^(?:` + strings.Join(patterns, "|") + `)`) // It is quoted and bounded.
	}
	s.known.Store(next)
	s.changed = false
}

const labelStart = "[redacted by mcpscan: "

// shortName is one word, since a server may have chosen the name, and the model reads it.
func shortName(name string) string { return safe.Clip(name[strings.LastIndexAny(name, " \t")+1:], 60) }

func label(name string) string { return labelStart + name + "]" }

func (s *Secrets) redactKnown(text string) string {
	k := s.known.Load()
	if k.encodesAssignment(text) {
		return label(".env")
	}
	text = k.redactAssignments(text)
	if len(k.names) == 0 || len(text) < shortestSecret {
		return text
	}
	redacted, limits := k.matcher.Redact(text, func(i int) string { return label(k.names[i]) })
	if limits != 0 {
		s.noticeOnce("part of a message was not searched for encoded secrets: " + limits.String())
	}
	return redacted
}

// encodesAssignment reports whether a text is a file in base64 that holds a value after its name.
func (k *known) encodesAssignment(text string) bool {
	const sample = 64
	if k.assignments == nil || len(text)%4 != 0 || len(text) > base64.StdEncoding.EncodedLen(maxSecretFile) {
		return false
	}
	start, err := base64.StdEncoding.DecodeString(text[:min(len(text), sample)])
	if isBinary := bytes.IndexByte(start, 0) >= 0; err != nil || isBinary {
		return false
	}
	data, _ := base64.StdEncoding.DecodeString(text) // What precedes an error is still returned.
	return k.redactAssignments(string(data)) != string(data)
}

// nextSign finds the next place where a value could follow a name.
func (k *known) nextSign(text string) int {
	if k.hasColons {
		return strings.IndexAny(text, "=:")
	}
	return strings.IndexByte(text, '=')
}

var beforeValue = regexp.MustCompile(`^[=:][ \t]*(?:\\?["'])?`)

// redactAssignments looks only where a sign follows a name, which is far faster than a search.
func (k *known) redactAssignments(text string) string {
	var out strings.Builder
	done := 0
	for at := 0; k.assignments != nil; at++ {
		next := k.nextSign(text[at:])
		if next < 0 {
			break
		}
		at += next
		before := strings.TrimRight(text[done:at], " \t")
		start := len(strings.TrimRightFunc(before, isOfName))
		if start > 0 && start < len(before) && before[start-1] == '\\' {
			start++ // A line break in a text that is itself JSON.
		}
		name := before[start:]
		length := len(k.assignments.FindString(text[done+start:]))
		if end := done + start + length; end > at {
			out.WriteString(text[done:at] + beforeValue.FindString(text[at:end]) + label(shortName(name)))
			done, at = end, end-1
		}
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

func isOfName(r rune) bool {
	return strings.ContainsRune("_.", r) || unicode.IsLetter(r) || unicode.IsDigit(r)
}

// Redact replaces each credential with a label that names it.
func (s *Secrets) Redact(text string) string {
	text = redactDotenvDiffs(text)
	return s.redactKnown(hardcoded.Redact(text, label))
}
