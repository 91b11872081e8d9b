package audit

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/internal/fixture"
)

func read(t *testing.T, text string) ([]Event, error) {
	dir := t.TempDir()
	fixture.Write(t, dir, map[string]string{"log": text})
	return Read(filepath.Join(dir, "log"))
}

func TestAnEventIsOneLineThatReadsBack(t *testing.T) {
	var log strings.Builder
	written, err := NewLog(&log, "notes").Add(Event{Rule: FileRead, Resource: "/a\n\x1b[2J\u202e", Decision: Denied})
	if err != nil {
		t.Fatal(err)
	}
	if strings.Count(log.String(), "\n") != 1 || strings.ContainsAny(log.String(), "\x1b\u202e") {
		t.Errorf("the log is %q", log.String())
	}
	events, err := read(t, "A client's own line.\r\n"+log.String())
	if err != nil || len(events) != 1 {
		t.Fatalf("got %+v, %v", events, err)
	}
	if events[0] != written || written.Server != "notes" {
		t.Errorf("wrote %+v, and read %+v", written, events[0])
	}
}

func TestWhatIsNoEventIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		`{"version":1,`:                         "entry 1 is not an event",
		`{"version":1,"id":"a"}`:                "it needs a version, an id and a rule",
		`{"version":99,"id":"a","rule":"host"}`: "upgrade it",
		"\x00{\x00}":                            "save it as UTF-8",
	} {
		if _, err := read(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
