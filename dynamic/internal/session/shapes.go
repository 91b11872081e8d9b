package session

import (
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/dynamic/internal/shape"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
)

// shaping is how a session's requests and commands are being answered.
type shaping struct {
	view  shape.View
	since time.Time
	// watchesNext is set when the next start or call is to have its documents watched.
	watchesNext bool
	// scripts holds the stand-ins here that print what was learnt, by program.
	scripts map[string]string
}

// WatchNextAnswers has a hook note what the next start or call reads of its answers.
func (s *Session) WatchNextAnswers() { s.shaping.watchesNext = true }

// Answering returns the scope of the last start or call, and how long ago that began.
func (s *Session) Answering() (scope string, took time.Duration) {
	return s.shaping.view.Scope, time.Since(s.shaping.since)
}

// Reads returns what the hook noted in the last start or call, and whether that was watched.
func (s *Session) Reads() (notes []byte, wasWatched bool) {
	if hooked, ok := s.Sandbox.(engine.Hooked); ok && s.shaping.view.Watched {
		notes = hooked.TakeReads()
	}
	return notes, s.shaping.view.Watched
}

// answerFor gives the sinkhole and the stand-ins the answers of a scope.
func (s *Session) answerFor(scope string, isProbing bool) {
	view := shape.View{Book: s.Pool.World.Shapes, Scope: scope, Loose: isProbing, Watched: s.shaping.watchesNext}
	s.shaping.view, s.shaping.since, s.shaping.watchesNext = view, time.Now(), false
	s.Reads() // Those of earlier work would mislead.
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
