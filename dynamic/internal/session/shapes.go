package session

import (
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/dynamic/internal/shape"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// shaping is how a session's requests and commands are being answered.
type shaping struct {
	view  shape.View
	since time.Time
	// watched is the scope whose documents are tagged until its reads are taken, or nil.
	watched *string
	// limit, unless it is 0, bounds that work.
	limit time.Duration
	// scripts holds the stand-ins here that print what was learnt, by program.
	scripts map[string]string
}

// WatchAnswers has a hook note what a scope's next work reads of its answers.
// A limit other than 0 cuts that work short.
func (s *Session) WatchAnswers(scope string, limit time.Duration) {
	s.shaping.watched, s.shaping.limit = &scope, limit
}

// limitOfCall returns how long the call that is being answered may take.
func (s *Session) limitOfCall(usual time.Duration) time.Duration {
	if s.shaping.view.Watched && s.shaping.limit > 0 {
		return min(s.shaping.limit, usual)
	}
	return usual
}

// Answering returns the scope of the last start or call, and how long ago that began.
func (s *Session) Answering() (scope string, took time.Duration) {
	return s.shaping.view.Scope, time.Since(s.shaping.since)
}

// TakeReads returns what the hook noted in the last start or call, and whether that was watched.
func (s *Session) TakeReads() (notes []byte, wasWatched bool) {
	if !s.shaping.view.Watched {
		return nil, false
	}
	s.shaping.watched = nil
	return s.hookNotes(), true
}

func (s *Session) hookNotes() []byte {
	if hooked, ok := s.Sandbox.(engine.Hooked); ok {
		return hooked.TakeReads()
	}
	return nil
}

// answerFor gives the sinkhole and the stand-ins the answers of a scope.
func (s *Session) answerFor(scope string, isProbing bool, upstream *trace.Upstream) {
	view := shape.View{Book: s.Pool.World.Shapes, Scope: scope, Loose: isProbing, Upstream: upstream}
	if watched := s.shaping.watched; watched != nil && *watched == scope && !isProbing {
		view.Watched = true
		s.hookNotes() // Those of earlier work would mislead.
	}
	s.shaping.view, s.shaping.since = view, time.Now()
	if network, ok := s.Sandbox.(engine.Network); ok {
		network.SetShapes(view)
	}
	scripts := view.Scripts()
	for program := range s.shaping.scripts {
		if scripts[program] == "" {
			s.plantScript(program, shape.UsualScript())
		}
	}
	for program, script := range scripts {
		if script != s.shaping.scripts[program] {
			s.plantScript(program, script)
		}
	}
	s.shaping.scripts = scripts
}

func (s *Session) plantScript(program, script string) {
	s.Sync() // The usual stand-in must not come later and replace this one.
	// If this fails, the program goes on printing what it did.
	_ = s.Sandbox.Plant(decoy.File{Path: engine.Bin + "/" + program, Data: []byte(script), Mode: 0o755})
}
