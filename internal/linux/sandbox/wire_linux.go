package sandbox

import (
	"encoding/gob"
	"errors"
	"net"
	"os"

	"golang.org/x/sys/unix"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
)

// request is one order to the sandbox's first process. One field is set.
type request struct {
	Setup  *Spec
	Start  *Command
	Plant  []decoy.File
	Remove string
	Socket *SocketKind
	Signal unix.Signal
	// Breaches asks which limits were run into.
	Breaches bool
	// Running asks whether any program has work to do.
	Running bool
}

// response is a Reply or a failure, as it is sent.
type response struct {
	Error    string
	Breaches []Breach
	Running  bool
}

// wire carries gob messages over a Unix socket, with descriptors beside them.
type wire struct {
	conn     *net.UnixConn
	enc      *gob.Encoder
	dec      *gob.Decoder
	outgoing []byte
	received []*os.File
}

func newWire(f *os.File) (*wire, error) {
	defer func() { _ = f.Close() }()
	conn, err := net.FileConn(f)
	if err != nil {
		return nil, err
	}
	unixConn, ok := conn.(*net.UnixConn)
	if !ok {
		return nil, errors.New("the control descriptor is not a Unix socket")
	}
	w := &wire{conn: unixConn}
	w.enc, w.dec = gob.NewEncoder(w), gob.NewDecoder(w)
	return w, nil
}

// send writes one message.
func (w *wire) send(message any, fds ...int) error {
	if len(fds) > 0 {
		w.outgoing = unix.UnixRights(fds...)
	}
	return w.enc.Encode(message)
}

// receive reads one message.
func (w *wire) receive(message any) ([]*os.File, error) {
	w.received = nil
	err := w.dec.Decode(message)
	return w.received, err
}

func (w *wire) Write(p []byte) (int, error) {
	n, _, err := w.conn.WriteMsgUnix(p, w.outgoing, nil)
	w.outgoing = nil
	if err != nil || n == len(p) {
		return max(n, 0), err
	}
	rest, err := w.conn.Write(p[n:])
	return n + rest, err
}

func (w *wire) Read(p []byte) (int, error) {
	control := make([]byte, unix.CmsgSpace(32*4))
	n, controlSize, _, _, err := w.conn.ReadMsgUnix(p, control)
	if err != nil {
		return 0, err
	}
	messages, _ := unix.ParseSocketControlMessage(control[:controlSize])
	for i := range messages {
		fds, _ := unix.ParseUnixRights(&messages[i])
		for _, fd := range fds {
			w.received = append(w.received, os.NewFile(uintptr(fd), "sandbox"))
		}
	}
	return n, nil
}
