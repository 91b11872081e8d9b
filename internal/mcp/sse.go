package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

const maxResumptions = 100

// event is one server-sent event. Its id is the last that the stream gave.
type event struct {
	name, id string
	data     []byte
}

func isEventStream(resp *http.Response) bool {
	return strings.HasPrefix(strings.ToLower(resp.Header.Get("Content-Type")), "text/event-stream")
}

// eachEvent calls f for every event, and returns the last event id.
func eachEvent(r io.Reader, f func(event) error) (string, error) {
	var e event
	flush := func() error {
		whole := e
		e = event{id: e.id}
		whole.data = bytes.TrimSpace(whole.data)
		if len(whole.data) == 0 {
			return nil
		}
		return f(whole)
	}
	err := eachLine(r, func(line []byte) error {
		if len(line) == 0 {
			return flush()
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "event":
			e.name = string(value)
		case "id":
			e.id = string(value)
		case "data":
			e.data = append(append(e.data, value...), '\n')
			if len(e.data) > maxFrame {
				return errTooLong
			}
		}
		return nil
	})
	if err == nil {
		err = flush()
	}
	return e.id, err
}

func (t *httpTransport) deliver(e event) error {
	if e.name == "ping" {
		return nil // a keep-alive
	}
	return t.client.splitter().read(bytes.NewReader(e.data))
}

// get opens an event stream, from after lastID if that is set.
func (t *httpTransport) get(ctx context.Context, lastID string) (*http.Response, error) {
	header := versionHeader(t.client.info().protocol)
	header.Set("Accept", "text/event-stream")
	if lastID != "" {
		header.Set("Last-Event-Id", lastID)
	}
	resp, err := t.do(ctx, http.MethodGet, t.url, nil, header)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode != http.StatusOK || !isEventStream(resp) {
		_ = resp.Body.Close()
		return nil, fmt.Errorf("no event stream: %w", &StatusError{resp.StatusCode})
	}
	return resp, nil
}

// readReplyStream reads the stream that answers a request. A server may end it
// early and expect the client to come back for the rest.
func (t *httpTransport) readReplyStream(ctx context.Context, body io.Reader, id int64) error {
	lastID, err := eachEvent(body, t.deliver)
	wait := firstPoll
	for range maxResumptions {
		if err != nil || lastID == "" || !t.client.awaits(id) {
			break
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
			wait = min(wait*2, lastPoll)
		}
		var resp *http.Response
		resp, err = t.get(ctx, lastID)
		if err != nil {
			break
		}
		var next string
		next, err = eachEvent(resp.Body, t.deliver)
		if next != "" {
			lastID = next
		}
		_ = resp.Body.Close()
	}
	if err == nil {
		err = errors.New("its stream ended with no reply")
	}
	return closed(err) // ignored when the reply did come
}

// listen opens Streamable HTTP's optional stream for the server's own messages.
func (t *httpTransport) listen() {
	if _, endpoint := t.state(); endpoint != "" {
		return
	}
	opened := make(chan struct{})
	go func() {
		resp, err := t.get(t.life, "")
		close(opened)
		if err == nil {
			_, _ = eachEvent(resp.Body, t.deliver) // replies do not depend on this stream
			_ = resp.Body.Close()
		}
	}()
	// Messages sent before it is open are lost, but some servers hold back the
	// response's header until they have one.
	select {
	case <-opened:
	case <-time.After(lastPoll):
	}
}

// openEventStream switches to HTTP+SSE, where one stream carries all that the
// server says and begins by naming the URL for messages.
func (t *httpTransport) openEventStream(ctx context.Context) error {
	stream, cancel := context.WithCancel(t.life)
	defer context.AfterFunc(ctx, cancel)()
	resp, err := t.get(stream, "")
	if err != nil {
		cancel()
		return err
	}
	named := make(chan error, 1)
	giveUp := time.AfterFunc(courtesy, cancel)
	defer giveUp.Stop()
	go func() {
		defer cancel()
		defer func() { _ = resp.Body.Close() }()
		open := false
		_, err := eachEvent(resp.Body, func(e event) error {
			if e.name != "endpoint" {
				return t.deliver(e)
			}
			if err := t.setEndpoint(resp.Request, string(e.data)); err != nil || open {
				return err
			}
			open = true
			named <- nil
			return nil
		})
		if err == nil {
			err = io.EOF
		}
		if open {
			t.client.fail(err)
		} else {
			named <- err
		}
	}()
	return <-named
}

// setEndpoint keeps only the path and query of what the server named. Servers
// spell their own address in many ways, and no other host is ever dialled.
func (t *httpTransport) setEndpoint(stream *http.Request, named string) error {
	to, err := stream.URL.Parse(named)
	if err != nil {
		return fmt.Errorf("the endpoint event: %w", err)
	}
	to.Scheme, to.Host, to.User, to.Opaque = stream.URL.Scheme, stream.URL.Host, nil, ""
	t.mu.Lock()
	defer t.mu.Unlock()
	t.endpoint = to.String()
	return nil
}
