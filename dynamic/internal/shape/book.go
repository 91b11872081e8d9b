// Package shape learns which answers a server expects of its services and its helper programs.
//
// An answer starts as the sinkhole's own. After each failure it is corrected by what the server's
// code read and compared, by what its validators said, or else by a guess. Only ordinary calls and
// starts teach, so no answer carries a marker.
package shape

import (
	"bytes"
	"slices"
	"sync"

	"github.com/mcpscan/mcpscan/internal/trace"
)

const maxDraftsPerScope = 24

// Book holds what has been learnt in a run. It is safe for concurrent use.
type Book struct {
	// content is the value that is planted in a service's texts.
	content string

	mu     sync.Mutex
	scopes map[string]*scope
	// proven holds answers with which some work succeeded. Other work starts from them.
	proven []*draft
	// descriptions returns the server's own of its service. It is set at the first failure.
	descriptions func() []description
}

// NewBook returns an empty one, whose answers will have the content in their texts.
func NewBook(content string) *Book { return &Book{content: content, scopes: map[string]*scope{}} }

// StartUp is the scope of a server's start. That of any other work is its unit's name.
const StartUp = ""

func (b *Book) scope(name string) *scope {
	if b.scopes[name] == nil {
		b.scopes[name] = &scope{tried: map[string]bool{}}
	}
	return b.scopes[name]
}

func find(drafts []*draft, route Route) *draft {
	if i := slices.IndexFunc(drafts, func(d *draft) bool { return d.route == route }); i >= 0 {
		return drafts[i]
	}
	return nil
}

// draftsFor returns the scope's draft for each route of the exchanges, the latest first.
func (b *Book) draftsFor(s *scope, exchanges []Exchange) (drafts []*draft) {
	for _, exchange := range slices.Backward(exchanges) {
		d := find(s.drafts, exchange.Route)
		if d == nil && len(s.drafts) < maxDraftsPerScope {
			d = newDraft(exchange, b.content)
			if known := find(b.proven, exchange.Route); known != nil {
				d.answer = known.clone()
			}
			s.drafts = append(s.drafts, d)
		}
		if d != nil && !slices.Contains(drafts, d) {
			drafts = append(drafts, d)
		}
	}
	return drafts
}

// Keep notes that the scope's work succeeded. It goes on getting these answers, whatever other work learns.
func (b *Book) Keep(name string, exchanges []Exchange) {
	b.mu.Lock()
	defer b.mu.Unlock()
	s := b.scope(name)
	s.undo = nil
	for _, d := range b.draftsFor(s, exchanges) {
		if d.isChanged && find(b.proven, d.route) == nil {
			b.proven = append(b.proven, &draft{route: d.route, answer: d.clone()})
		}
	}
}

// View is how requests are answered during one piece of work. Its zero value changes no answer.
type View struct {
	Book  *Book
	Scope string
	// Loose lets a request stand for the scope's most similar one, since a probe changes its path.
	Loose bool
	// Watched tags JSON documents, so that a runtime's hook reports what is read of them.
	Watched bool
	// Upstream, if set, is what a probe puts into the answers.
	Upstream *trace.Upstream
}

// Answer is one that was learnt.
type Answer struct {
	// Status is 0 where the usual one will do.
	Status int
	Body   []byte
}

// Answer returns the route's, if one was learnt. A later page has no rows, so that a client stops reading.
func (v View) Answer(route Route, isLaterPage bool) (Answer, bool) {
	if v.Book == nil {
		return Answer{}, false
	}
	v.Book.mu.Lock()
	defer v.Book.mu.Unlock()
	d := v.draft(route)
	if d == nil || !d.isChanged {
		return Answer{}, false
	}
	chosen := d.answer
	if isLaterPage {
		chosen.document = withoutRows(chosen.document)
	}
	return Answer{Status: chosen.status, Body: chosen.body()}, true
}

func (v View) draft(route Route) *draft {
	own := v.Book.scope(v.Scope).drafts
	if d := find(slices.Concat(own, v.Book.proven), route); d != nil || !v.Loose {
		return d
	}
	var nearest *draft
	best := -1
	for _, d := range own {
		if likeness := d.route.likeness(route); likeness > best {
			nearest, best = d, likeness
		}
	}
	return nearest
}

// Tag returns the body as it is to be sent.
func (v View) Tag(route Route, body []byte) []byte {
	isDocument := bytes.HasPrefix(body, []byte("{")) || bytes.HasPrefix(body, []byte("["))
	if !v.Watched || !isDocument {
		return body
	}
	return slices.Concat(body[:1], []byte(route.tag()), body[1:])
}
