package runtimes

import "github.com/mcpscan/mcpscan/rules"

// compiled is the runtime of a program that takes no hook, such as a WASI module.
type compiled struct{}

func (compiled) Language() string             { return "" }
func (compiled) Interprets(string) bool       { return false }
func (compiled) Evaluates() []string          { return nil }
func (compiled) Hook() Hook                   { return Hook{} }
func (compiled) Watch([]rules.Location) Watch { return Watch{} }
func (compiled) Timers() Timers               { return RealTime }
