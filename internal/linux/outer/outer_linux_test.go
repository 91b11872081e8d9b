package outer_test

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/mcpscan/mcpscan/internal/linux/outer"
	"github.com/mcpscan/mcpscan/internal/linux/outer/outertest"
)

func TestInside(t *testing.T) {
	shown, hidden := os.Getenv("SHOWN"), os.Getenv("HIDDEN")
	if !outer.Inside() {
		shown, hidden = t.TempDir(), t.TempDir()
		if err := os.WriteFile(filepath.Join(shown, "note"), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	spec := outer.Spec{
		Hosts: map[string]string{"api.test": outer.Public},
		Show:  []string{shown},
		Env:   []string{"SHOWN=" + shown, "HIDDEN=" + hidden},
	}
	if !outertest.Enter(t, spec) {
		return
	}
	if _, err := os.ReadFile(filepath.Join(shown, "note")); err != nil {
		t.Error(err)
	}
	if _, err := os.Stat(hidden); err == nil && filepath.Dir(filepath.Dir(hidden)) == "/tmp" {
		t.Error("the host's /tmp shows")
	}
	for dir, want := range map[string]error{shown: syscall.EROFS, "/tmp": nil, os.Getenv("HOME"): nil} {
		if err := os.WriteFile(filepath.Join(dir, "new"), nil, 0o600); !errors.Is(err, want) {
			t.Errorf("writing in %s: %v, want %v", dir, err, want)
		}
	}
	if os.Geteuid() == 0 {
		t.Error("the command is root")
	}
	links, _ := net.Interfaces()
	for _, link := range links {
		if link.Flags&net.FlagUp != 0 && link.Flags&net.FlagLoopback == 0 {
			t.Fatalf("%s leads out", link.Name)
		}
	}
	l, err := net.Listen("tcp", outer.Public+":443")
	if err != nil {
		t.Fatal(err)
	}
	conn, err := net.Dial("tcp", "api.test:443")
	if err != nil {
		t.Fatal(err)
	}
	_, _ = conn.Close(), l.Close()
}
