package launcher

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// This file sets variables as a shell does.

// assign follows assignments, of which each sees those before it.
func (s *shellState) assign(assignments []*syntax.Assign, export bool) bool {
	for _, a := range assignments {
		value, ok := s.value(a)
		if !ok {
			return false
		}
		s.set(a.Name.Value, value, export)
	}
	return true
}

// export follows the command of that name, whose words are all expanded first.
func (s *shellState) export(assignments []*syntax.Assign) bool {
	values := make([]string, len(assignments))
	for i, a := range assignments {
		var ok bool
		values[i], ok = s.value(a)
		if !ok {
			return false
		}
	}
	for i, a := range assignments {
		name := a.Name.Value
		s.exported[name] = true
		if !a.Naked {
			s.set(name, values[i], true)
		} else if current := s.Get(name); current.Set {
			s.set(name, current.Str, true)
		}
	}
	return true
}

func (s *shellState) set(name, value string, export bool) {
	if s.sourcing != "" && s.leavesOut(name, s.sourcing) {
		return
	}
	s.locals[name] = value
	isInherited := s.has(name) || s.Symbolic && name == "PATH"
	if export || s.exported[name] || isInherited {
		s.Setenv(name, value)
	}
}

func (s *shellState) unset(name string) {
	delete(s.locals, name)
	delete(s.exported, name)
	s.unsetenv(name)
}

// value expands what is assigned. It fails where only a shell could.
func (s *shellState) value(a *syntax.Assign) (_ string, ok bool) {
	isArray := a.Array != nil || a.Index != nil
	if a.Name == nil || isArray || a.Append {
		return "", false
	}
	if a.Value == nil {
		return "", true
	}
	// Package expand leaves these as they are.
	needsShell := func(part syntax.WordPart) bool {
		bare, isBare := part.(*syntax.Lit)
		return isBare && (strings.Contains(bare.Value, ":~") || strings.Contains(bare.Value, `\`))
	}
	value, err := expand.Literal(s.config(), a.Value)
	return value, err == nil && !startsProcess(a.Value) && !slices.ContainsFunc(a.Value.Parts, needsShell)
}
