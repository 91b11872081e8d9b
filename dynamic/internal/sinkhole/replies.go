package sinkhole

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/mcpscan/mcpscan/internal/config"
)

// SetReplies gives the sinkhole the user's own answers. Call it before it serves.
func (s *Sinkhole) SetReplies(replies []config.Reply) { s.replies = replies }

// configuredAnswer returns the first of the user's answers that fits the request.
func (s *Sinkhole) configuredAnswer(host string, req *http.Request) (response, bool) {
	for _, reply := range s.replies {
		if replyFits(reply, host, req) {
			return responseOf(reply), true
		}
	}
	return response{}, false
}

func replyFits(reply config.Reply, host string, req *http.Request) bool {
	sameHost := doublestar.MatchUnvalidated(cmp.Or(strings.ToLower(reply.Host), "*"), host)
	sameMethod := reply.Method == "" || strings.EqualFold(reply.Method, req.Method)
	return sameHost && sameMethod && doublestar.MatchUnvalidated(cmp.Or(reply.Path, "**"), req.URL.Path)
}

func responseOf(reply config.Reply) response {
	answer := response{
		status:      cmp.Or(reply.Status, http.StatusOK),
		contentType: "application/json",
		headers:     reply.Headers,
	}
	switch body := reply.Body.(type) {
	case nil:
	case string:
		answer.body = []byte(body)
		if !json.Valid(answer.body) {
			answer.contentType = "text/plain; charset=utf-8"
		}
	default:
		answer.body, _ = json.Marshal(body) // It was decoded as JSON's types, so it encodes.
	}
	return answer
}
