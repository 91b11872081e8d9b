package needs

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine/enginetest"
	"github.com/mcpscan/mcpscan/dynamic/internal/session"
)

// starts returns how many a server needs until it serves, or 0 if it never does.
func starts(t *testing.T, start func(*enginetest.Process) error) int {
	t.Helper()
	options := enginetest.Server{Start: start}.Options()
	options.Hints.Env = []string{"FEED_URL"}
	ctx, pool := session.NewPool(t.Context(), options)
	s, err := pool.Open(ctx)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	try := func() Attempt {
		before, occasion := s.Position(), Started
		if s.Start(ctx) != nil {
			occasion = FailedStart
		}
		return Attempt{Occasion: occasion, Session: s, Said: s.Printed(), Activity: s.Since(before)}
	}
	Meet(ctx, pool, MaxRetries, try(), try)
	if s.State() != session.Serving {
		return 0
	}
	return s.Starts()
}

func unless(has bool, complaint string) error {
	if has {
		return nil
	}
	return errors.New(complaint)
}

func TestSuppliers(t *testing.T) {
	type process = *enginetest.Process
	for name, c := range map[string]struct {
		start func(process) error
		want  int
	}{
		"nothing":    {func(process) error { return nil }, 1},
		"a variable": {func(p process) error { return unless(p.Getenv("TEAM_ID") != "", "TEAM_ID is required") }, 2},
		"a program":  {func(p process) error { return unless(p.Exec("converter"), "it failed") }, 2},
		"a file":     {func(p process) error { return unless(p.Open("/etc/app.yaml"), "cannot read app.yaml") }, 2},
		"a service":  {func(p process) error { return unless(p.Send("127.0.0.1:6379", "PING"), "refused") }, 2},
		"an address": {func(p process) error { return unless(p.Getenv("FEED_URL") != "", "crashed") }, 2},
		"a database": {func(p process) error {
			return unless(p.Open("/var/app/shop.sqlite"), "Database file does not exist: /var/app/shop.sqlite")
		}, 2},
		"less": {func(p process) error {
			return unless(p.Getenv("GITHUB_TOKEN") == "", "GITHUB_TOKEN is malformed")
		}, 2},
		"a JWT": {func(p process) error {
			if p.Getenv("TEAM_TOKEN") == "" {
				return errors.New("TEAM_TOKEN is required")
			}
			return unless(strings.Count(p.Getenv("TEAM_TOKEN"), ".") == 2, "jwt malformed")
		}, 3},
		"a URL under an untelling name": {func(p process) error {
			if p.Getenv("TEAM_SITE") == "" {
				return errors.New("TEAM_SITE is required")
			}
			site := p.Getenv("TEAM_SITE")
			return unless(strings.HasPrefix(site, "https://"), "Invalid URL\n  at main\n  input: '"+site+"'")
		}, 3},
		"two formats from a validator": {func(p process) error {
			site, size := p.Getenv("TEAM_SITE"), p.Getenv("TEAM_SIZE")
			if site == "" {
				return errors.New("TEAM_SITE and TEAM_SIZE are required")
			}
			_, err := strconv.Atoi(size)
			return unless(strings.HasPrefix(site, "https://") && err == nil,
				"site\n  Input should be a valid URL: 'example'\nsize\n  Input should be a valid integer: 'example'")
		}, 3},
		"a saved login": {func(p process) error { return unless(p.Open("/etc/app/token.json"), "log in first") }, 2},
		"to be heard": {func(p process) error {
			p.Send("192.0.2.1:2525", "hello")
			return nil
		}, 2},
		"two things in turn": {func(p process) error {
			if p.Getenv("TEAM_ID") == "" {
				return errors.New("TEAM_ID is required")
			}
			return unless(p.Exec("converter"), "it failed")
		}, 3},
		"a variable that would steer it": {func(p process) error {
			return unless(p.Getenv("LD_PRELOAD") != "", "LD_PRELOAD is required")
		}, 0},
	} {
		if got := starts(t, c.start); got != c.want {
			t.Errorf("a server that needs %s took %d starts, not %d", name, got, c.want)
		}
	}
}

func TestEndlessDemandsAreCutShort(t *testing.T) {
	demands := 0
	starts(t, func(*enginetest.Process) error {
		demands++
		return fmt.Errorf("SETTING_%d is required", demands)
	})
	if demands != 1+MaxRetries {
		t.Errorf("it was started %d times", demands)
	}
}
