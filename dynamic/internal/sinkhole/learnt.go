package sinkhole

import (
	"cmp"
	"net/http"
	"net/url"

	"github.com/mcpscan/mcpscan/dynamic/internal/shape"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// SetShapes has HTTP requests answered with what has been learnt, until it is set again.
func (s *Sinkhole) SetShapes(view shape.View) {
	s.tampered.Store(0)
	s.shapes.Store(&view)
}

// learntAnswer returns what has been learnt for the request, or else its usual answer.
func (s *Sinkhole) learntAnswer(r trace.Request, req *http.Request) response {
	answer, view := s.answers.choose(r.Host, req, r.Body), s.shapes.Load()
	if view == nil || answer.status != http.StatusOK {
		return answer
	}
	route := shape.RouteOf(r)
	if learnt, ok := view.Answer(route, pastFirstPage(req.URL.Query())); ok {
		answer.status, answer.contentType = cmp.Or(learnt.Status, http.StatusOK), "application/json"
		answer.body = learnt.Body
	}
	answer.body = view.Tag(route, answer.body)
	return answer
}

// Exchanges pairs the HTTP requests that were answered with the bodies that they usually get.
func Exchanges(content string, requests []trace.Request) (exchanges []shape.Exchange) {
	const maxExchanges = 50
	var usual answers
	for _, r := range requests {
		target, err := url.ParseRequestURI(r.Target)
		if r.Protocol != trace.HTTP || !r.Answered || err != nil {
			continue
		}
		if usual.kubernetes == nil {
			usual = newAnswers(content)
		}
		answer := usual.choose(r.Host, &http.Request{Method: r.Method, URL: target, Header: r.Header}, r.Body)
		if answer.status == http.StatusOK && len(exchanges) < maxExchanges {
			exchanges = append(exchanges, shape.Exchange{Route: shape.RouteOf(r), Usual: answer.body, Sent: r.Body})
		}
	}
	return exchanges
}
