package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/mcpscan/mcpscan/internal/console"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/policy/audit"
	"github.com/mcpscan/mcpscan/internal/text/safe"
)

func (p *program) policyAllow(c *cli.Context) error {
	terms := policy.Override{Reason: strings.TrimSpace(c.String("reason")), Expires: c.String("expires")}
	now := time.Now()
	switch _, err := time.Parse(time.DateOnly, terms.Expires); {
	case terms.Reason == "" || c.String("log") == "":
		return console.UsageError(c, errors.New("allow needs --log and --reason"))
	case terms.Expires != "" && (err != nil || terms.Expires < now.UTC().Format(time.DateOnly)):
		return fmt.Errorf("--expires %q is not today or a later date, written YYYY-MM-DD", terms.Expires)
	}
	file := c.String("policy")
	held, err := policy.Load(file)
	if err != nil {
		return err
	}
	events, err := chosenEvents(c.String("log"), held.Name, c.Args().Slice())
	if err != nil {
		return err
	}
	added, left := held.Allowing(events, terms, now)
	for _, why := range left {
		p.warn("left out: " + why)
		p.exit = exitIncomplete
	}
	if len(added) == 0 {
		p.warn("nothing to add to " + file)
		return nil
	}
	before := *held
	text := held.Append(added)
	if err := p.emit(file, func(w io.Writer) error { _, err := w.Write(text); return err }); err != nil {
		return err
	}
	for _, change := range policy.Diff(&before, held, now) {
		_, err = fmt.Fprintln(p.stdout, safe.Line(change.Text))
	}
	p.warn("added to " + file + "; restart the server for it to count")
	return err
}

// chosenEvents returns the server's events with these ids, or all of them.
func chosenEvents(log, server string, ids []string) ([]audit.Event, error) {
	events, err := audit.Read(log)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		if i := slices.IndexFunc(events, func(e audit.Event) bool { return e.ID == id }); i < 0 {
			return nil, fmt.Errorf("%s has no event %q", log, id)
		} else if events[i].Server != server {
			return nil, fmt.Errorf("event %s is about %q, and the policy is for %q", id, events[i].Server, server)
		}
	}
	events = slices.DeleteFunc(events, func(e audit.Event) bool {
		isChosen := len(ids) == 0 || slices.Contains(ids, e.ID)
		return e.Server != server || !isChosen
	})
	if len(events) == 0 {
		return nil, fmt.Errorf("%s has no event about %q", log, server)
	}
	return events, nil
}
