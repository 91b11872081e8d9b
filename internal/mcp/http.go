package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	sessionHeader = "Mcp-Session-Id"
	maxRedirects  = 5
	maxErrorBody  = 64 << 10
	maxPosts      = 64
	// linger is how long an abandoned request's stream is read for a late reply.
	linger = 30 * time.Second
)

// Dialer opens a TCP connection to "host:port".
type Dialer func(ctx context.Context, addr string) (net.Conn, error)

// StatusError is an HTTP server's refusal. It is returned as a pointer.
type StatusError struct{ Code int }

func (e *StatusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("HTTP status %d %s", e.Code, http.StatusText(e.Code)))
}

// NewHTTP returns a client for Streamable HTTP that falls back to HTTP+SSE. It
// reaches the network only through dial, and never leaves the URL's origin. A
// "Host" entry in header replaces the URL's host in requests.
func NewHTTP(dial Dialer, url string, header http.Header, o Options) *Client {
	c := newClient(o)
	t := &httpTransport{client: c, url: url, header: header.Clone(), posts: make(chan struct{}, maxPosts)}
	t.life, t.end = context.WithCancel(context.Background())
	t.web = &http.Client{
		Transport: &http.Transport{
			DialContext: func(ctx context.Context, _, addr string) (net.Conn, error) {
				return dial(ctx, addr)
			},
			DisableCompression:     true,
			MaxIdleConnsPerHost:    4,
			MaxResponseHeaderBytes: 1 << 20,
		},
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if len(via) > maxRedirects || !sameOrigin(next.URL, via[0].URL) {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}
	c.transport = t
	return c
}

// Accepts reports whether the server completes a handshake with a caller that
// sends these headers.
func Accepts(ctx context.Context, dial Dialer, url string, header http.Header) bool {
	c := NewHTTP(dial, url, header, Options{})
	defer func() { _ = c.Close() }()
	return c.Connect(ctx) == nil
}

func sameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host)
}

type httpTransport struct {
	client *Client
	web    *http.Client
	url    string
	life   context.Context
	end    context.CancelFunc
	posts  chan struct{} // a slot for each frame sent in the background

	mu       sync.Mutex
	header   http.Header
	session  string
	endpoint string // where HTTP+SSE takes messages; empty on Streamable HTTP
}

func (t *httpTransport) state() (session, endpoint string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.session, t.endpoint
}

func (t *httpTransport) send(ctx context.Context, out outgoing) error {
	if t.life.Err() != nil {
		return t.client.err
	}
	if out.id == 0 {
		return t.exchange(ctx, out)
	}
	go func() {
		stream, cancel := context.WithCancel(t.life)
		defer cancel()
		defer context.AfterFunc(ctx, func() {
			if isStateless(out.protocol) {
				cancel() // closing the stream is that revision's way to cancel
			} else {
				time.AfterFunc(linger, cancel)
			}
		})()
		if err := t.exchange(stream, out); err != nil && stream.Err() == nil {
			t.client.settle(out.id, outcome{err: err})
		}
	}()
	return nil
}

func (t *httpTransport) post(out outgoing) {
	if len(out.data) > maxPosted {
		return
	}
	select {
	case t.posts <- struct{}{}:
		go func() {
			_ = t.exchange(t.life, out) // nobody waits for it
			<-t.posts
		}()
	default:
	}
}

// exchange posts one frame and reads all that comes back.
func (t *httpTransport) exchange(ctx context.Context, out outgoing) error {
	session, endpoint := t.state()
	to := t.url
	if endpoint != "" {
		to = endpoint
	}
	resp, err := t.do(ctx, http.MethodPost, to, out.data, t.headersFor(out))
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode/100 != 2 {
		return t.refusal(resp, out, session)
	}
	if id := resp.Header.Get(sessionHeader); id != "" && out.method == "initialize" {
		t.mu.Lock()
		t.session = id
		t.mu.Unlock()
	}
	if out.id == 0 {
		return nil
	}
	if endpoint != "" || resp.StatusCode == http.StatusAccepted {
		_, _ = io.CopyN(io.Discard, resp.Body, maxErrorBody) // lets the connection be used again
		return nil
	}
	if isEventStream(resp) {
		return t.readReplyStream(ctx, resp.Body, out.id)
	}
	body := t.client.splitter()
	if t.client.info().protocol == "" {
		body.stray = func(string) {} // a web page at the wrong path is not the server's message
	}
	if err := body.read(io.LimitReader(resp.Body, maxFrame+1)); err != nil {
		return closed(err)
	}
	if t.client.awaits(out.id) {
		return fmt.Errorf("%w came with no JSON-RPC reply", &StatusError{resp.StatusCode})
	}
	return nil
}

// refusal turns an error status into the reply that it carries, or an error.
func (t *httpTransport) refusal(resp *http.Response, out outgoing, session string) error {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody)) // the status is the news
	f := asObject(body)
	handshake := t.client.info().protocol == ""
	answersRequest := f.has("error") && f.text("id") == strconv.FormatInt(out.id, 10)
	if !handshake && !refusesCaller(resp.StatusCode) && answersRequest {
		t.client.receive(f)
		return nil
	}
	err := fmt.Errorf("%w: %.200q", &StatusError{resp.StatusCode}, bytes.TrimSpace(body))
	if resp.StatusCode == http.StatusNotFound && session != "" {
		return closed(err) // the session is over
	}
	return err
}

func (t *httpTransport) do(
	ctx context.Context, method, to string, body []byte, header http.Header,
) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, to, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header = header
	for name, values := range t.ownHeader() {
		req.Header[http.CanonicalHeaderKey(name)] = values
	}
	if host := req.Header.Get("Host"); host != "" {
		req.Host = host
	}
	if session, _ := t.state(); session != "" {
		req.Header.Set(sessionHeader, session)
	}
	resp, err := t.web.Do(req)
	switch {
	case err == nil:
		return resp, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	return nil, closed(errors.Unwrap(err))
}

// close ends the session, since some servers allow only one.
func (t *httpTransport) close() error {
	if session, _ := t.state(); session != "" && t.life.Err() == nil {
		ctx, cancel := context.WithTimeout(t.life, lastWords)
		defer cancel()
		if resp, err := t.do(ctx, http.MethodDelete, t.url, nil, versionHeader(t.client.info().protocol)); err == nil {
			_ = resp.Body.Close()
		}
	}
	t.end()
	t.web.CloseIdleConnections()
	return nil
}
