package session

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/internal/trace"
)

var errPolling = errors.New("no answer: it repeats one request without end")

// Request is a call to make.
type Request struct {
	// Call takes the times and the reply.
	Call *trace.Call
	// Name goes on the wire. It differs from the call's for a resource's template.
	Name  string
	Limit time.Duration
}

// Exchange makes one call of a server that is Serving, and returns what happened while it was in flight.
func (s *Session) Exchange(ctx context.Context, r Request) trace.Activity {
	c, before := r.Call, s.Position()
	c.Outage, c.Start = s.outage.String(), trace.Now()
	s.run.Calls = append(s.run.Calls, c)
	s.answerFor(c.Name, c.Role != trace.Ordinary, c.Upstream)
	r.Limit = s.limitOfCall(r.Limit)

	calling, cancel := s.process.whileAlive(ctx, r.Limit)
	defer cancel()
	calling, giveUp := context.WithCancelCause(calling)
	defer giveUp(nil)
	if network, ok := s.Sandbox.(engine.Network); ok {
		network.OnPolling(func() { giveUp(errPolling) })
	}
	stopWaking := s.keepAwake()
	called := s.process
	reply, err := s.process.client.Call(calling, c.Method, r.Name, c.Arguments)
	c.End, c.Reply = trace.Now(), reply
	stopWaking()
	if err != nil && errors.Is(context.Cause(calling), errPolling) {
		err = errPolling
	}
	if err != nil {
		c.Failure = s.fail(ctx, err, r.Limit).Error()
		if last := Complaints(s.Printed()); last != "" && called.died {
			c.Failure += ": " + last
		}
	}

	s.Pool.Recorder.CountCall(c)
	s.drain()
	activity := s.Since(before)
	s.restoreWorkspace(activity)
	return activity
}

// SetAside frees a call that was made to be made again. Its first try stays in the trace as an
// ordinary call, so that nothing takes the refusal for the server's answer to a probe.
func (s *Session) SetAside(c *trace.Call) {
	if i := slices.Index(s.run.Calls, c); i >= 0 {
		s.run.Calls[i] = &trace.Call{
			Role: trace.Ordinary, Start: c.Start, End: c.End, Probing: c.Probing, Repeated: true,
			Method: c.Method, Name: c.Name, Outage: c.Outage, Reply: c.Reply,
		}
	}
	c.Reply, c.Failure = nil, ""
}

// List reads the definitions again, if the server is Serving.
func (s *Session) List(ctx context.Context) {
	if s.state != Serving || ctx.Err() != nil {
		return
	}
	ctx, cancel := s.process.whileAlive(ctx, s.Pool.CallTimeout())
	defer cancel()
	_ = s.readDefinitions(ctx) // A server that has gone has no definitions to change.
}

func (s *Session) readDefinitions(ctx context.Context) error {
	listed, err := s.process.client.List(ctx)
	if err != nil {
		return err
	}
	// Listings that are the same share their memory, or every restart would keep a copy.
	if !reflect.DeepEqual(listed, s.definitions) {
		s.definitions = listed
		s.Pool.Recorder.CountDefinitions(listed)
	}
	s.run.Listings = append(s.run.Listings, trace.Listing{Time: trace.Now(), Definitions: s.definitions})
	return nil
}
