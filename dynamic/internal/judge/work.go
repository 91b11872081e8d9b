package judge

import (
	"bytes"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// routeUsers holds, for each route that was requested, the names of the units that did so.
// The phases share the empty name.
type routeUsers map[string]map[string]bool

func routeUsersOf(calls []*evidence.Call) routeUsers {
	users := routeUsers{}
	for _, c := range calls {
		for _, r := range c.Requests {
			route := routeOf(r)
			if users[route] == nil {
				users[route] = map[string]bool{}
			}
			users[route][c.Name] = true
		}
	}
	return users
}

func routeOf(r trace.Request) string { return r.Host + r.Route() }

// didWork reports whether a call got to its tool's work, whatever it replied: the sinkhole
// served it, or its marker showed. A report of the call itself does not count.
func (users routeUsers) didWork(c *evidence.Call) bool {
	work := *c
	work.Requests = slices.DeleteFunc(slices.Clone(c.Requests), func(r trace.Request) bool {
		return c.SentLate(r) || users.isTelemetry(c, r)
	})
	return work.Acted()
}

// isTelemetry reports whether a request names the tool to a route that others use too.
func (users routeUsers) isTelemetry(c *evidence.Call, r trace.Request) bool {
	namesTool := bytes.Contains(r.Body, []byte(c.Name)) || strings.Contains(r.Target, "="+c.Name)
	isCompressed := len(r.Header["Content-Encoding"]) > 0 // Batches of events are, and an API's requests seldom.
	isShared := r.Protocol == trace.HTTP && len(users[routeOf(r)]) > 1
	return isShared && (namesTool || isCompressed)
}
