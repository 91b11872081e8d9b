package wasi

import (
	"bytes"
	"io"
	"sync"
)

const pipeSize = 1 << 20

// pipe is a buffered pipe that can be asked whether a read would block.
type pipe struct {
	mu     sync.Mutex
	buffer bytes.Buffer
	closed bool
	// changed is closed, and replaced, whenever any of the above changes.
	changed chan struct{}
}

func newPipe() *pipe { return &pipe{changed: make(chan struct{})} }

func (p *pipe) signal() {
	close(p.changed)
	p.changed = make(chan struct{})
}

func (p *pipe) wait() {
	changed := p.changed
	p.mu.Unlock()
	<-changed
	p.mu.Lock()
}

// poll reports whether a read would return at once, and how many bytes wait.
func (p *pipe) poll() (ready bool, size int, changed <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.closed || p.buffer.Len() > 0, p.buffer.Len(), p.changed
}

func (p *pipe) Read(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.buffer.Len() == 0 && !p.closed && len(b) > 0 {
		p.wait()
	}
	p.signal()
	return p.buffer.Read(b)
}

func (p *pipe) Write(b []byte) (written int, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for !p.closed {
		n, _ := p.buffer.Write(b[written:min(len(b), written+pipeSize-p.buffer.Len())])
		p.signal()
		written += n
		if written == len(b) {
			return written, nil
		}
		for p.buffer.Len() == pipeSize && !p.closed {
			p.wait()
		}
	}
	return written, io.ErrClosedPipe
}

// Close ends writing. What was written can still be read.
func (p *pipe) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	p.signal()
	return nil
}
