package settings

import (
	"strings"
	"testing"
	"time"

	"github.com/mcpscan/mcpscan/internal/fixture"
)

// A repository or a guarded server may write any of these.
func TestALargeOddFileTakesLittleTime(t *testing.T) {
	fixture.Slow(t, "parses large files")
	const size = 1 << 16
	for _, name := range []string{"a.yaml", ".env"} {
		for _, part := range []string{
			"[", "? ", "!a ", "a: ", "a=[", `a="`, `"""a`, "/* ", "token=b\n", "a:b@", "-p a1 ", `\"`,
		} {
			began := time.Now()
			text := strings.Repeat(part, size/len(part))
			Find(name, text)
			if name == ".env" {
				Dotenv(text)
			}
			if took := time.Since(began); took > 20*time.Second {
				t.Errorf("%s of %q took %s", name, part, took)
			}
		}
	}
}
