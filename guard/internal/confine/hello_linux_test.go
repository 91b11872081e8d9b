package confine

import (
	"bytes"
	"crypto/tls"
	"io"
	"net"
	"strings"
	"testing"
)

// recorded is a connection that has these bytes to read, and keeps what is written.
type recorded struct {
	net.Conn
	in, out bytes.Buffer
}

func (c *recorded) Read(p []byte) (int, error)  { return c.in.Read(p) }
func (c *recorded) Write(p []byte) (int, error) { return c.out.Write(p) }

// FuzzHello holds that looking at a connection neither loses a byte nor answers one.
func FuzzHello(f *testing.F) {
	var client recorded
	_ = tls.Client(&client, &tls.Config{ServerName: "API.test"}).Handshake() // it ends after its hello
	for _, seed := range [][]byte{client.out.Bytes(), []byte("GET / HTTP/1.1\r\nHost: API.test:80\r\n\r\nbody")} {
		if h := readHello(&recorded{in: *bytes.NewBuffer(seed)}, false); h.name != "api.test" {
			f.Errorf("%.20q names %q", seed, h.name)
		}
		f.Add(seed, true)
	}
	f.Add([]byte("SSH-2.0-x\r\n"), false)
	f.Fuzz(func(t *testing.T, sent []byte, web bool) {
		conn := &recorded{in: *bytes.NewBuffer(sent)}
		h := readHello(conn, web)
		rest, _ := io.ReadAll(conn)
		if !bytes.Equal(append(h.read, rest...), sent) || conn.out.Len() > 0 || h.name != strings.ToLower(h.name) {
			t.Errorf("read %q, left %q and wrote %q, for the name %q", h.read, rest, &conn.out, h.name)
		}
	})
}
