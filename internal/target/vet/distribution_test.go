package vet

import (
	"archive/zip"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestAWheelMayOnlyRequireWhatTheIndexHas(t *testing.T) {
	const plain, direct = "Requires-Dist: mcp>=1\r\n", "Requires-Dist: a\r\n @ file:///a\r\n"
	for name, c := range map[string]struct {
		metadata  []string
		isRefused bool
	}{
		"plain":          {[]string{plain}, false},
		"folded":         {[]string{direct}, true},
		"encoded":        {[]string{"Requires-Dist: =?utf-8?q?a_=40_file:///a?=\n"}, true},
		"one name twice": {[]string{plain, direct}, true},
	} {
		var data bytes.Buffer
		archive := zip.NewWriter(&data)
		for _, text := range c.metadata {
			entry, _ := archive.Create("a-1.dist-info/METADATA") // A buffer takes everything.
			_, _ = io.WriteString(entry, text)
		}
		_ = archive.Close()
		file := filepath.Join(t.TempDir(), "a-1-py3-none-any.whl")
		if err := os.WriteFile(file, data.Bytes(), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := checkWheel(file); (err != nil) != c.isRefused {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
