package proxy

import (
	"bytes"
	"encoding/base64"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/mcpscan/mcpscan/guard/internal/frame"
	"github.com/mcpscan/mcpscan/guard/internal/screen"
	"github.com/mcpscan/mcpscan/internal/fixture"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/policy/audit"
)

// joined returns 4 MiB of the repository's files that fit the pattern.
func joined(b *testing.B, pattern string) string {
	files, _ := filepath.Glob(fixture.Path(pattern))
	var text []byte
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			b.Fatal(err)
		}
		text = append(text, data...)
	}
	return string(bytes.Repeat(text, 4<<20/len(text)))
}

// BenchmarkReply times the screening of one reply, for profiling.
func BenchmarkReply(b *testing.B) {
	noise := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	prose := joined(b, "docs/[a-c]*.md")
	for name, text := range map[string]string{
		"code": joined(b, "static/internal/flow/*.go"), "prose": prose, "small": prose[:1024],
		"image": base64.StdEncoding.EncodeToString(noise),
	} {
		b.Run(name, func(b *testing.B) {
			p := New(Config{
				Policy: &policy.Policy{},
				Screen: &screen.Screen{Secrets: screen.NewSecrets([]string{"API_TOKEN=" + token}, nil)},
				Flush:  func() {}, Log: func(e audit.Event) audit.Event { b.Fatal(e); return e },
			}, io.Discard, io.Discard)
			line := []byte(`{"id":1,"result":{"content":[{"data":` + string(frame.Quote(text)) + "}]}}\n")
			b.SetBytes(int64(len(line)))
			for b.Loop() {
				p.expect(&request{key: "1", runs: true})
				p.relay(bytes.NewReader(line), p.serverLine)
			}
		})
	}
}
