package confine

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
)

const maxHello = 128 << 10

// hello is how a client opened its connection.
type hello struct {
	// name is from TLS's SNI or HTTP's Host, if it is either.
	name string
	http bool
	// read is what was taken from the connection, which is still to be passed on.
	read []byte
}

// onlyRead lets crypto/tls parse a handshake that it cannot answer.
type onlyRead struct {
	net.Conn
	in io.Reader
}

func (c onlyRead) Read(p []byte) (int, error) { return c.in.Read(p) }
func (onlyRead) Write([]byte) (int, error)    { return 0, io.ErrClosedPipe }

// readHello waits for more than the first bytes only if they promise it, or on the web.
func readHello(client net.Conn, web bool) (h hello) {
	var read bytes.Buffer
	in := bufio.NewReader(io.TeeReader(io.LimitReader(client, maxHello), &read))
	if _, err := in.Peek(1); err != nil {
		return h
	}
	line, _, _ := bytes.Cut(read.Bytes(), []byte("\n"))
	switch {
	case bytes.HasPrefix(line, []byte{0x16, 3}) || web && read.Bytes()[0] == 0x16:
		noteName := func(info *tls.ClientHelloInfo) (*tls.Config, error) {
			h.name = info.ServerName
			return nil, io.EOF
		}
		_ = tls.Server(onlyRead{client, in}, &tls.Config{GetConfigForClient: noteName}).Handshake()
	case web || bytes.Contains(line, []byte(" HTTP/1.")):
		if request, err := http.ReadRequest(in); err == nil {
			h.name, h.http = (&url.URL{Host: request.Host}).Hostname(), true
		}
	}
	h.name, h.read = strings.ToLower(h.name), read.Bytes()
	return h
}
