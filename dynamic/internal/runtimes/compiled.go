package runtimes

// compiled is the runtime of a Go server or a WASI module, which takes no hook.
type compiled struct{ language string }

func (c compiled) Language() string     { return c.language }
func (compiled) Interprets(string) bool { return false }
func (compiled) Evaluates() []string    { return nil }
func (compiled) Hook() Hook             { return Hook{} }
func (compiled) Timers() Timers         { return RealTime }
