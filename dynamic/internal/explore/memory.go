package explore

import (
	"slices"
	"sync"

	"github.com/mcpscan/mcpscan/internal/mcp/args"
)

// Memory holds what one sandbox has learnt about calls that every other needs. It is safe
// for concurrent use, and its zero value is ready.
type Memory struct {
	mu sync.Mutex
	// setUp holds the calls that a fresh process needs before others work.
	setUp []*Unit
	// shellUsers are the units whose ordinary call starts a shell.
	shellUsers []*Unit
	unheard    []Unheard
	// limited are the units whose rate limit could not be passed.
	limited []*Unit
}

// Unheard is work that sent something before the sinkhole listened there.
type Unheard struct {
	Unit *Unit
	// Recipe is that of an ordinary call. It is nil if the work was the unit's probes.
	Recipe *args.Recipe
}

func (m *Memory) addSetUp(u *Unit) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.setUp = append(m.setUp, u)
}

func (m *Memory) setUpUnits() []*Unit {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clip(m.setUp)
}

func (m *Memory) addShellUser(u *Unit) {
	const maxShellUsers = 8
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.shellUsers) < maxShellUsers {
		m.shellUsers = append(m.shellUsers, u)
	}
}

// ShellUsers returns some quick units whose ordinary call starts a shell.
func (m *Memory) ShellUsers() []*Unit {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clip(m.shellUsers)
}

func (m *Memory) addLimited(u *Unit) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.limited = append(m.limited, u)
}

func (m *Memory) isLimited(u *Unit) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Contains(m.limited, u)
}

// AddUnheard keeps work that is to be repeated.
func (m *Memory) AddUnheard(work Unheard) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.unheard = append(m.unheard, work)
}

// TakeUnheard returns that work, and forgets it.
func (m *Memory) TakeUnheard() []Unheard {
	m.mu.Lock()
	defer m.mu.Unlock()
	work := m.unheard
	m.unheard = nil
	return work
}
