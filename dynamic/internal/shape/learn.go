package shape

import (
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/target/hint"
)

// Limits on the tries that one scope may ask for.
const (
	maxTries = 40
	maxTime  = 15 * time.Second
)

// Failure is work that failed after it had been answered.
type Failure struct {
	Exchanges []Exchange
	// Said is its error, and Notes what the runtime's hook wrote.
	Said  string
	Notes []byte
	// WasWatched is set when its documents were tagged, or could not have been.
	WasWatched bool
	Took       time.Duration
	// Sources are the server's, in which to look for how it reads a program's output.
	Sources []hint.Source
	// Dir is its directory, in which to look for descriptions of its service.
	Dir string
}

// scope is the learning of one unit's answers, or of those at start-up.
type scope struct {
	drafts []*draft
	// last holds the drafts of the last failure.
	last     []*draft
	isCached bool
	tries    int
	spent    time.Duration
	// tried names the guesses so far. undo takes back the last, which has yet to prove useful.
	tried map[string]bool
	undo  func()
	// reach is how far the work got before that guess, and guesses what could be tried from there.
	reach   reach
	guesses []guess
}

// reach says how far work got.
type reach struct {
	routes, reads int
	// validates is set when it got as far as a validator.
	validates bool
}

func (r reach) exceeds(other reach) bool {
	if r.routes != other.routes {
		return r.routes > other.routes
	}
	return r.reads > other.reads || r.validates && !other.validates
}

// Learn changes the scope's answers by what a failure shows, and reports whether another try,
// with the documents watched, is worth making.
func (b *Book) Learn(name string, f Failure) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	s := b.scope(name)
	s.spent += f.Took
	defer func(began time.Time) { s.spent += time.Since(began) }(time.Now())
	if s.tries >= maxTries || s.spent > maxTime {
		s.takeBackGuess()
		return false
	}
	drafts := b.draftsFor(s, f.Exchanges)
	if b.descriptions == nil {
		b.descriptions = sync.OnceValue(func() []description { return descriptionsIn(f.Dir) })
	}
	asDescribed := func(d *draft) bool { return d.answerAsDescribed(b.descriptions()) }
	again := s.discoversCache(drafts, f) || anyChanges(drafts, asDescribed) || s.learn(drafts, f)
	s.last = drafts
	if again {
		s.tries++
	}
	return again
}

// IsCached reports whether the server keeps the scope's answers, so that only a new process sees a change.
func (b *Book) IsCached(name string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.scope(name).isCached
}

// discoversCache reports whether this try is the first to do without an answer that the last one fetched.
// After a guess that is no sign, unless nothing at all was fetched: a wrong guess ends the work early.
func (s *scope) discoversCache(drafts []*draft, f Failure) bool {
	if s.isCached || !f.WasWatched || len(s.last) == 0 {
		return false
	}
	s.isCached = len(drafts) == 0 || s.undo == nil && !slices.Contains(drafts, s.last[0])
	return s.isCached
}

func (s *scope) takeBackGuess() {
	if s.undo != nil {
		s.undo()
		s.undo = nil
	}
}

func (s *scope) learn(drafts []*draft, f Failure) bool {
	reads, issues := parseNotes(f.Notes, drafts)
	now := reach{routes: len(drafts), validates: len(complaintsIn(f.Said+issues)) > 0}
	for _, r := range reads {
		if r.isSpelledOut() && !r.Missing {
			now.reads++
		}
	}
	if s.undo != nil && !now.exceeds(s.reach) {
		// What a wrong guess made the server do says nothing of the answer that it wants.
		s.takeBackGuess()
		return s.guess()
	}
	s.undo = nil
	if correct(drafts, f, reads, issues) {
		return true
	}
	if !f.WasWatched && slices.ContainsFunc(drafts, func(d *draft) bool { return d.document != nil }) {
		return s.isFirstTry("watching", drafts[0])
	}
	s.reach, s.guesses = now, guessesFor(drafts, f, reads)
	return s.guess()
}

// correct makes the changes that the failure calls for, going by the surest evidence that it has.
func correct(drafts []*draft, f Failure, reads []read, issues string) bool {
	if anyChanges(drafts, (*draft).answerQuery) {
		return true
	}
	if wantsJSON.MatchString(f.Said) && anyChanges(drafts, (*draft).becomeJSON) {
		return true
	}
	if followComplaints(slices.Concat(zodComplaints(issues), complaintsIn(f.Said)), drafts, reads) {
		return true
	}
	if !f.WasWatched {
		return false
	}
	if followReads(reads) || followComplaints(hintsIn(f.Said), drafts, nil) {
		return true
	}
	return anyChanges(drafts, (*draft).closeOpen) || followComplaints(undefinedHolders(f.Said, f.Sources), drafts, nil)
}

func anyChanges(drafts []*draft, change func(*draft) bool) (changed bool) {
	for _, d := range drafts {
		changed = change(d) || changed
	}
	return changed
}

func (d *draft) answerQuery() bool {
	return d.selection != nil && !d.isChanged && d.set(nil, d.selection)
}

var wantsJSON = regexp.MustCompile(`(?i)not valid JSON|in JSON at|JSONDecodeError|Expecting value|` +
	`looking for beginning of value|(?:invalid|parse|parsing) JSON`)

// becomeJSON replaces a text with a small document.
func (d *draft) becomeJSON() bool {
	return d.document == nil && d.set(nil, object{"id": "1", "name": args.Plain})
}

func (s *scope) isFirstTry(what string, d *draft) bool {
	name := d.route.tag() + what
	isFirst := !s.tried[name]
	s.tried[name] = true
	return isFirst
}

// guess makes the first of the guesses that is new and changes something.
func (s *scope) guess() bool {
	for _, g := range s.guesses {
		d := g.draft
		before, open := d.clone(), slices.Clone(d.open)
		if s.isFirstTry(g.name, d) && g.apply() {
			s.undo = func() { d.answer, d.open = before, open }
			return true
		}
	}
	return false
}
