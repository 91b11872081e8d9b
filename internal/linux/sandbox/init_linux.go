package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// Init is the first process of new namespaces, seen from inside. It carries out the
// orders of its First, one at a time, until the control socket closes.
type Init struct {
	// Mirror can build a root out of the host's.
	Mirror Mirror

	// confined takes the functions to run on the thread that programs are started from.
	confined chan func()
	// held are the descriptors that came with orders.
	held []*os.File
	// answering keeps the end of the process from cutting off an answer.
	answering sync.Mutex
}

// Reply is the answer to an order that was carried out.
type Reply struct {
	// Descriptors are handed over, and closed on this side.
	Descriptors []int

	breaches []Breach
	running  bool
}

// Hook never returns if this process is the First of that name, and else does nothing.
// It is called from an init function, so that it works in test binaries too.
func Hook[Order any](name string, carryOut func(*Init, Order) (Reply, error)) {
	if !slices.Equal(os.Args, []string{name}) || os.Getpid() != 1 {
		return
	}
	runtime.LockOSThread() // Set-up changes this thread's credentials.
	// The programs in the namespaces must not be able to end this process.
	signal.Notify(make(chan os.Signal, 1), unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGQUIT, unix.SIGABRT)
	in := &Init{}
	control, err := in.connect()
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		os.Exit(1)
	}
	for {
		var order Order
		files, err := control.receive(&order)
		if err != nil {
			in.exit(1) // Whoever gave the orders is gone.
		}
		in.answering.Lock()
		in.held = append(in.held, files...)
		reply, failure := carryOut(in, order)
		err = sendReply(control, reply, failure)
		in.answering.Unlock()
		if err != nil {
			in.exit(1)
		}
	}
}

func (in *Init) connect() (*wire, error) {
	control, err := newWire(os.NewFile(3, "control"))
	if err != nil {
		return nil, err
	}
	// Descriptors that mcpscan's own parent left open must not reach the server.
	if err := unix.CloseRange(3, ^uint(0)>>32, unix.CLOSE_RANGE_CLOEXEC); err != nil {
		return nil, fmt.Errorf("close inherited descriptors (Linux 5.12 or later is needed): %w", err)
	}
	_, err = control.receive(&in.Mirror)
	return control, err
}

func sendReply(control *wire, reply Reply, failure error) error {
	if failure != nil {
		return control.send(response{Error: failure.Error()})
	}
	defer closeAll(reply.Descriptors...)
	return control.send(response{Breaches: reply.breaches, Running: reply.running}, reply.Descriptors...)
}

// Confined runs a function on one thread that does nothing else. The restrictions that
// are put on that thread pass to the programs that it starts.
func (in *Init) Confined(do func() error) error {
	if in.confined == nil {
		in.confined = make(chan func())
		go func() {
			runtime.LockOSThread()
			for next := range in.confined {
				next()
			}
		}()
	}
	done := make(chan error)
	in.confined <- func() { done <- do() }
	return <-done
}

// EndWith ends the namespaces when the given child ends, with its exit code.
func (in *Init) EndWith(child int) {
	go func() { in.exit(waitFor(child)) }()
}

// exit kills what is left before the held descriptors close, since those may be what confines it.
func (in *Init) exit(code int) {
	_ = unix.Kill(-1, unix.SIGKILL) // From pid 1, this reaches only our own namespace.
	in.answering.Lock()
	os.Exit(code)
}

// waitFor collects children until the given one ends, and returns its exit code as a shell would.
func waitFor(child int) int {
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, unix.WALL, nil)
		switch {
		case errors.Is(err, unix.ECHILD):
			return 1
		case pid == child && status.Signaled():
			return 128 + int(status.Signal())
		case pid == child:
			return status.ExitStatus()
		}
	}
}

// SocketKind asks for a socket that belongs to the namespaces' network.
type SocketKind struct{ Domain, Type int }

// Create makes the socket. It is for an Init to call.
func (k SocketKind) Create() (Reply, error) {
	fd, err := unix.Socket(k.Domain, k.Type|unix.SOCK_CLOEXEC, 0)
	return Reply{Descriptors: []int{fd}}, err
}

func closeAll(fds ...int) {
	for _, fd := range fds {
		_ = unix.Close(fd)
	}
}
