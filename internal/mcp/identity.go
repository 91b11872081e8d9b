package mcp

import "net/http"

// HasSession reports whether an HTTP server gave the client a session id.
func (c *Client) HasSession() bool {
	web, isHTTP := c.transport.(*httpTransport)
	if !isHTTP {
		return false
	}
	session, endpoint := web.state()
	return session != "" || endpoint != ""
}

// SetHeader replaces what an HTTP client sends with every request. Its session stays the same.
func (c *Client) SetHeader(header http.Header) {
	if web, isHTTP := c.transport.(*httpTransport); isHTTP {
		web.mu.Lock()
		defer web.mu.Unlock()
		web.header = header.Clone()
	}
}

func (t *httpTransport) ownHeader() http.Header {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.header
}
