package watch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// events is an inotify instance.
type events struct {
	fd     int
	dirs   map[int]string
	buffer []byte
}

func openEvents() *events {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	return &events{fd: fd, dirs: map[int]string{}, buffer: make([]byte, 64<<10)}
}

func (e *events) close() { _ = unix.Close(e.fd) } // Nothing is written to it.

// add reports false when the user has no watches left.
func (e *events) add(dir string) bool {
	id, err := unix.InotifyAddWatch(e.fd, dir, unix.IN_CREATE|unix.IN_MOVED_TO|unix.IN_MODIFY|unix.IN_ONLYDIR)
	if err == nil {
		e.dirs[id] = dir
	}
	return !errors.Is(err, unix.ENOSPC) && !errors.Is(err, unix.ENOMEM)
}

// drain tells each event that is waiting, and reports whether none was lost.
func (e *events) drain(tell func(path string, isDir bool)) (isComplete bool) {
	// A server that writes without end must not hold up its own replies for ever.
	const maxReads = 64
	isComplete = true
	for range maxReads {
		n, err := unix.Read(e.fd, e.buffer)
		if err != nil {
			return isComplete && errors.Is(err, unix.EAGAIN)
		}
		for rest := e.buffer[:n]; len(rest) >= unix.SizeofInotifyEvent; {
			var event unix.InotifyEvent
			_, _ = binary.Decode(rest, binary.NativeEndian, &event) // It is long enough.
			end := unix.SizeofInotifyEvent + int(event.Len)
			name := string(bytes.TrimRight(rest[unix.SizeofInotifyEvent:end], "\x00"))
			rest = rest[end:]
			switch {
			case event.Mask&unix.IN_Q_OVERFLOW != 0:
				isComplete = false
			case event.Mask&unix.IN_IGNORED != 0:
				delete(e.dirs, int(event.Wd))
			default:
				tell(filepath.Join(e.dirs[int(event.Wd)], name), event.Mask&unix.IN_ISDIR != 0)
			}
		}
	}
	return false
}
