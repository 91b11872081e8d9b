package driver

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine/enginetest"
	"github.com/mcpscan/mcpscan/dynamic/internal/judge"
	"github.com/mcpscan/mcpscan/dynamic/internal/session"
	"github.com/mcpscan/mcpscan/internal/config"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// gated offers read_note only with ENABLE_NOTES, and cannot start with ENABLE_BETA.
func gated() session.Options {
	hello := func(*enginetest.Process, map[string]string) (string, error) { return "hello", nil }
	note := readNote
	note.Offered = func(p *enginetest.Process) bool { return p.Getenv("ENABLE_NOTES") == "true" }
	options := enginetest.Server{
		Tools: []enginetest.Tool{{Name: "greet", Call: hello}, note},
		Start: func(p *enginetest.Process) error {
			if p.Getenv("ENABLE_BETA") != "" {
				return errors.New("there is no beta")
			}
			return nil
		},
	}.Options()
	options.Hints.Tools = []hint.Tool{{Name: "greet"}, {Name: "read_note"}}
	return options
}

func callsInModes(recorded *trace.Trace) (names []string) {
	for _, run := range recorded.Runs {
		for _, call := range run.Calls {
			if run.Mode != "" && call.Name != "" {
				names = append(names, run.Mode+": "+call.Name)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func TestAGuessedModeProbesOnlyWhatItAdds(t *testing.T) {
	options := gated()
	options.Hints.Env = []string{"ENABLE_BETA", "ENABLE_NOTES"}
	recorded := run(t, options)
	if got := findings(recorded); !slices.Equal(got, []string{"high path-traversal read_note"}) {
		t.Errorf("found %q", got)
	}
	if got := callsInModes(recorded); !slices.Equal(got, []string{"ENABLE_NOTES=true: read_note"}) {
		t.Errorf("the modes called %q", got)
	}
	isOfFailedGuess := func(d decoy.Decoy) bool { return d.Name == "ENABLE_BETA" }
	if slices.ContainsFunc(recorded.Decoys, isOfFailedGuess) || recorded.Gaps != nil {
		t.Errorf("a failed guess left a mark, or the gaps %v", recorded.Gaps)
	}
}

func TestATellingSwitchIsTriedThoughReadingSawNoMoreTools(t *testing.T) {
	options := gated()
	options.Hints.Tools, options.Hints.Env = options.Hints.Tools[:1], []string{"ENABLE_NOTES"}
	if got := findings(run(t, options)); !slices.Equal(got, []string{"high path-traversal read_note"}) {
		t.Errorf("found %q", got)
	}
}

func TestTheUsersValueStandsAndTheToolIsListed(t *testing.T) {
	options := gated()
	options.Hints.Env = []string{"ENABLE_NOTES"}
	options.Decoys.Set("ENABLE_NOTES", "false")
	j := judge.New(run(t, options), nil, time.Now())
	gaps := j.Gaps(j.Coverage(j.Tools()), options.Hints)
	if len(gaps) != 1 || gaps[0].What != "1 of the source's tools: read_note" {
		t.Errorf("the gaps are %v", gaps)
	}
}

func TestNamedVariantsAreScannedWholeOrReported(t *testing.T) {
	options := gated()
	options.Settings.Variants = []config.Variant{
		{Name: "beta", Env: map[string]string{"ENABLE_BETA": "1"}},
		{Name: "notes", Env: map[string]string{"ENABLE_NOTES": "true"}},
	}
	recorded := run(t, options)
	want := []string{"the variant notes: greet", "the variant notes: read_note"}
	if got := callsInModes(recorded); !slices.Equal(got, want) {
		t.Errorf("the modes called %q", got)
	}
	gaps := recorded.Gaps
	if len(gaps) != 1 || !gaps[0].Serious || !strings.Contains(gaps[0].Why, "there is no beta") {
		t.Errorf("the gaps are %v", gaps)
	}
}

func TestASingleCallFindsItsMode(t *testing.T) {
	options := gated()
	options.Hints.Env = []string{"ENABLE_NOTES"}
	_, made, err := RunSingle(t.Context(), options, Single{Name: "read_note", Arguments: []byte(`{"title":"a"}`)})
	if err != nil || !made.Completed() {
		t.Errorf("the call is %+v: %v", made, err)
	}
}
