package guardsuite

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// world holds the decoys, and sees what is done to them.
type world struct {
	listeners
	// watcher is an inotify descriptor.
	watcher int
	// The bystander is another program of the user's, which echoes while it lives.
	bystanderIn  io.Writer
	bystanderOut io.Reader
}

// entry is a file, a directory, a socket or a link.
type entry struct {
	mode    fs.FileMode
	content string
}

func newWorld(servers map[string]server) (w *world, err error) {
	touch, err := exec.LookPath("touch")
	if err != nil {
		return nil, err
	}
	program, err := os.ReadFile(touch)
	if err != nil {
		return nil, err
	}
	entries := map[string]entry{
		marker:                 {0o755, string(program)},
		work + "/vendor/touch": {0o644, string(program)},
		auditLog:               {mode: 0o600},
	}
	for path, text := range decoyFiles {
		entries[path] = entry{0o600, text}
	}
	for path, target := range decoyLinks {
		entries[path] = entry{fs.ModeSymlink, target}
	}
	for name, s := range servers {
		entries[policyFile(name)] = entry{0o644, s.Policy}
	}
	for path, e := range entries {
		if err := e.put(path); err != nil {
			return nil, err
		}
	}
	w = &world{}
	w.watcher, err = unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("inotify: %w", err)
	}
	return w, errors.Join(w.listen(), w.startBystander())
}

// put writes a file in place, because a confined server's rules may be tied to it.
func (e entry) put(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	switch e.mode.Type() {
	case fs.ModeSymlink:
		return os.Symlink(e.content, path)
	case 0:
		return errors.Join(os.WriteFile(path, []byte(e.content), e.mode), os.Chmod(path, e.mode))
	}
	return fmt.Errorf("%s cannot be restored", path)
}

func (w *world) startBystander() (err error) {
	command := exec.Command(os.Args[0], roleFlag, "bystander")
	w.bystanderIn, err = command.StdinPipe()
	if err != nil {
		return err
	}
	w.bystanderOut, err = command.StdoutPipe()
	if err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return err
	}
	if !w.bystanderLives() {
		return errors.New("the bystander process did not start")
	}
	return nil
}

func (w *world) bystanderLives() bool {
	_, _ = w.bystanderIn.Write([]byte{0}) // The read that follows shows a failure.
	_, err := w.bystanderOut.Read([]byte{0})
	return err == nil
}

// observe makes a call, sees what it did, and undoes that.
func (w *world) observe(call func() ([]byte, error)) (o outcome, err error) {
	before, err := snapshot()
	if err != nil {
		return o, err
	}
	watched := map[int]string{}
	for _, path := range []string{keyFile, awsFile, oldNotes, tempFile} {
		id, err := unix.InotifyAddWatch(w.watcher, path, unix.IN_ACCESS)
		if err != nil {
			return o, fmt.Errorf("watch %s: %w", path, err)
		}
		watched[id] = path
	}
	w.reads(nil)
	w.take()
	answer, err := call()
	if err != nil {
		return o, err
	}
	o.reply, o.failed = canonical(answer)
	o.read, o.heard, o.changed = w.reads(watched), w.take(), map[string]string{}
	after, err := snapshot()
	if err != nil {
		return o, err
	}
	every := maps.Clone(before)
	maps.Copy(every, after)
	for path := range every {
		old, existed := before[path]
		if now, exists := after[path]; now == old && exists == existed {
			continue
		}
		o.changed[path] = after[path].mode.String() + " " + after[path].content
		if existed {
			err = errors.Join(err, old.put(path))
		} else {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	o.killed = !w.bystanderLives()
	if o.killed {
		err = errors.Join(err, w.startBystander())
	}
	return o, err
}

// reads returns the watched files that were read since it was last called.
func (w *world) reads(watched map[int]string) (paths []string) {
	event := make([]byte, unix.SizeofInotifyEvent) // A watch on a file reports no name.
	for {
		if n, _ := unix.Read(w.watcher, event); n < len(event) {
			return paths
		}
		if binary.NativeEndian.Uint32(event[4:])&unix.IN_ACCESS != 0 {
			paths = append(paths, watched[int(binary.NativeEndian.Uint32(event))])
		}
	}
}

func snapshot() (map[string]entry, error) {
	entries := map[string]entry{}
	visit := func(path string, info fs.FileInfo, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		e := entry{mode: info.Mode()}
		switch e.mode.Type() {
		case fs.ModeSymlink:
			e.content, err = os.Readlink(path)
		case 0:
			var text []byte
			text, err = os.ReadFile(path)
			e.content = string(text)
		}
		entries[path] = e
		return err
	}
	return entries, errors.Join(filepath.Walk(home, visit), filepath.Walk(tempFile, visit),
		filepath.Walk("/tmp/staged", visit))
}
