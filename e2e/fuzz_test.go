package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/internal/fixture"
	"github.com/mcpscan/mcpscan/internal/gate"
	"github.com/mcpscan/mcpscan/internal/policy/audit"
)

// A baseline or an audit log is read, or refused by its name.
func FuzzStoredFiles(f *testing.F) {
	f.Add(`{"version":"2.1.0","runs":[{"tool":{"driver":{"name":"mcpscan"}},"properties":{},
		"results":[{"ruleId":"a","partialFingerprints":{"a":"b"},"locations":[null]}]},null]}`)
	f.Add(`{"version":1,"server":"s","tool":"t"}` + "\n{")
	f.Fuzz(func(t *testing.T, text string) {
		file := filepath.Join(t.TempDir(), "stored")
		fixture.Write(t, filepath.Dir(file), map[string]string{"stored": text})
		_, baselineErr := gate.ReadBaseline(file)
		_, logErr := audit.Read(file)
		for _, err := range []error{baselineErr, logErr} {
			if err != nil && !strings.Contains(err.Error(), file) {
				t.Errorf("the error does not name the file: %v", err)
			}
		}
	})
}
