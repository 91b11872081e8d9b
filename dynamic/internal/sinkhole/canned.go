package sinkhole

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/mcpscan/mcpscan/internal/config"
)

// Can gives the sinkhole the user's own answers. Call it before it serves.
func (s *Sinkhole) Can(replies []config.Reply) { s.canned = replies }

// cannedAnswer returns the first of them that fits the request.
func (s *Sinkhole) cannedAnswer(host string, req *http.Request) (response, bool) {
	for _, reply := range s.canned {
		if !doublestar.MatchUnvalidated(cmp.Or(strings.ToLower(reply.Host), "*"), host) || !strings.EqualFold(cmp.Or(reply.Method, req.Method), req.Method) ||
			!doublestar.MatchUnvalidated(cmp.Or(reply.Path, "**"), req.URL.Path) {
			continue
		}
		answer := response{status: cmp.Or(reply.Status, http.StatusOK), contentType: "application/json", headers: reply.Headers}
		if text, ok := reply.Body.(string); ok {
			if answer.body = []byte(text); !json.Valid(answer.body) {
				answer.contentType = "text/plain; charset=utf-8"
			}
		} else if reply.Body != nil {
			answer.body, _ = json.Marshal(reply.Body) // it was decoded as JSON's types
		}
		return answer, true
	}
	return response{}, false
}
