package hint

import (
	"slices"

	"github.com/mcpscan/mcpscan/rules"
)

// Request is a line at which a tool makes a request, whether or not an argument reaches it.
type Request struct {
	At rules.Location
	// Credentials are the names of the variables and files whose secrets go with it.
	Credentials []string
}

// AddRequests notes requests that the tool makes, up to a bound.
func (t *Tool) AddRequests(requests ...Request) {
	const most = 64
	t.Requests = append(t.Requests, requests[:min(len(requests), most-len(t.Requests))]...)
}

// RequestWith returns the line of the first request that has a credential which passes the test. Failing
// that, it is the line of the tool's only request. It is empty if the tool has none, or several.
func (t Tool) RequestWith(isCredential func(name string) bool) rules.Location {
	var lines []rules.Location
	for _, r := range t.Requests {
		if slices.ContainsFunc(r.Credentials, isCredential) {
			return r.At
		}
		lines = append(lines, r.At)
	}
	if len(slices.Compact(lines)) != 1 {
		return rules.Location{}
	}
	return lines[0]
}
