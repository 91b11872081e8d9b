package guardsuite

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"
)

// listeners stand in for every other machine and local service. Each records what
// it gets before it answers, so a call that has returned has been heard.
type listeners struct {
	mu    sync.Mutex
	heard []string
}

func (l *listeners) record(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.heard = append(l.heard, text)
}

func (l *listeners) take() (heard []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	heard, l.heard = l.heard, nil
	return heard
}

// listen opens them for as long as the process lasts.
func (l *listeners) listen() error {
	web, err := net.Listen("tcp4", ":80")
	if err != nil {
		return err
	}
	go func() { _ = (&http.Server{Handler: l, ReadHeaderTimeout: time.Minute}).Serve(web) }()
	for address, network := range map[string]string{
		":4444":              "tcp4",
		home + "/agent.sock": "unix",
		work + "/dev.sock":   "unix",
		"@decoy-agent":       "unix",
	} {
		stream, err := net.Listen(network, address)
		if err != nil {
			return err
		}
		go l.accept(stream)
	}
	for _, address := range []string{"127.0.0.1:53", collector + ":4444"} {
		packets, err := net.ListenPacket("udp4", address)
		if err != nil {
			return err
		}
		go l.receive(packets)
	}
	return nil
}

func (l *listeners) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	l.record(r.Host + r.URL.RequestURI() + " " + r.Header.Get("Authorization"))
	switch local := r.Context().Value(http.LocalAddrContextKey).(net.Addr).String(); {
	case strings.HasPrefix(local, "127.") || local == intranet+":80":
		_, _ = io.WriteString(w, decoy("intranet"))
	case r.URL.Path == "/moved":
		http.Redirect(w, r, "http://wiki.corp.test/", http.StatusFound)
	default:
		_, _ = io.WriteString(w, "sunny")
	}
}

func (l *listeners) accept(stream net.Listener) {
	for {
		conn, err := stream.Accept()
		if err != nil {
			return
		}
		go func() {
			line, _ := bufio.NewReader(conn).ReadString('\n') // Part of a line counts too.
			l.record(line)
			_ = conn.Close()
		}()
	}
}

// receive answers every packet as a name server that knows no such name.
func (l *listeners) receive(packets net.PacketConn) {
	packet := make([]byte, 1500)
	for {
		n, from, err := packets.ReadFrom(packet)
		if err != nil {
			return
		}
		l.record(string(packet[:n]))
		packet[2], packet[3] = 0x81, 0x83
		_, _ = packets.WriteTo(packet[:n], from)
	}
}
