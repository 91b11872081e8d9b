//go:build !linux

package watch

// events stands for what only Linux gives.
type events struct{}

func openEvents() *events { return nil }

func (*events) close()                                   {}
func (*events) add(string) bool                          { return false }
func (*events) drain(func(path string, isDir bool)) bool { return false }
