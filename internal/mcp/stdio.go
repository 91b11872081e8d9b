package mcp

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"
)

const (
	writeQueue = 256
	// lastWords is how long the output of a server that has closed its input is
	// awaited: it usually says why.
	lastWords = 500 * time.Millisecond
)

// NewStdio returns a client that reads the server's stdout and writes to its
// stdin. It starts reading at once.
func NewStdio(stdout io.Reader, stdin io.Writer, o Options) *Client {
	c := newClient(o)
	t := &stdio{client: c, queue: make(chan []byte, writeQueue)}
	t.closeInput = sync.OnceValue(func() error {
		if closer, ok := stdin.(io.Closer); ok {
			return closer.Close()
		}
		return nil
	})
	c.transport = t
	go t.write(stdin)
	go func() {
		err := c.splitter().read(stdout)
		if err == nil {
			err = io.EOF
		}
		c.fail(err)
	}()
	return c
}

// stdio writes from a goroutine of its own, since a write to a server that does
// not read cannot be interrupted.
type stdio struct {
	client     *Client
	queue      chan []byte
	closeInput func() error
}

func (t *stdio) write(stdin io.Writer) {
	for {
		select {
		case <-t.client.done:
			return
		case data := <-t.queue:
			if _, err := stdin.Write(data); err != nil {
				select {
				case <-t.client.done:
				case <-time.After(lastWords):
					t.client.fail(fmt.Errorf("writing to the server: %w", err))
				}
				return
			}
		}
	}
}

func (t *stdio) send(ctx context.Context, out outgoing) error {
	select {
	case t.queue <- out.data:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-t.client.done:
		return t.client.err
	}
}

func (t *stdio) post(out outgoing) {
	if len(out.data) > maxPosted {
		return
	}
	select {
	case t.queue <- out.data:
	default:
	}
}

func (t *stdio) close() error { return t.closeInput() }
