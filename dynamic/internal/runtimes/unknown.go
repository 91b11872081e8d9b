package runtimes

import "github.com/mcpscan/mcpscan/rules"

// unknown is the runtime of a server that only its command starts. It may be any of the others.
type unknown struct{}

func (unknown) Language() string       { return "" }
func (unknown) Interprets(string) bool { return false }
func (unknown) Hook() Hook             { return Hook{} }
func (unknown) Timers() Timers         { return Uncertain }

func (unknown) Evaluates() (languages []string) {
	for _, known := range all {
		languages = append(languages, known.runtime.Evaluates()...)
	}
	return languages
}

func (unknown) Watch(lines []rules.Location) Watch { return watchByHook(lines) }
