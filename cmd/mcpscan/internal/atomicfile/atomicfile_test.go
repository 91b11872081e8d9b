//go:build unix

package atomicfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"testing"
	"time"
)

func TestAReaderNeverSeesAPart(t *testing.T) {
	file, done := t.TempDir()+"/report", make(chan error)
	go func() {
		var err error
		for i := range 10 {
			err = errors.Join(err, Write(file, bytes.Repeat([]byte{byte(i)}, 1<<20)))
		}
		done <- err
	}()
	for {
		select {
		case err := <-done:
			if err != nil {
				t.Error(err)
			}
			return
		default:
			if data, err := os.ReadFile(file); err == nil && len(data) != 1<<20 {
				t.Errorf("read %d bytes", len(data))
			}
		}
	}
}

func TestLinksAreReplacedAndLeftoversRemoved(t *testing.T) {
	dir := t.TempDir()
	stale, old := dir+"/.report.mcpscan-1", time.Now().Add(-time.Hour)
	err := errors.Join(
		os.Symlink(os.DevNull, dir+"/report"),
		os.WriteFile(stale, nil, 0o600),
		os.Chtimes(stale, old, old),
		Write(dir+"/report", []byte("new")),
	)
	if err != nil {
		t.Fatal(err)
	}
	left, _ := os.ReadDir(dir)
	if data, _ := os.ReadFile(dir + "/report"); string(data) != "new" || len(left) != 1 {
		t.Errorf("read %q beside %v", data, left)
	}
}

func TestAStreamIsWrittenTo(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	err = errors.Join(Write(fmt.Sprintf("/dev/fd/%d", w.Fd()), []byte("text")), w.Close())
	if data, _ := io.ReadAll(r); err != nil || string(data) != "text" {
		t.Errorf("read %q: %v", data, err)
	}
}
