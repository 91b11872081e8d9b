package textfile

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRead(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "f")
	for data, want := range map[string]string{
		"": "", "aé": "aé", "\xef\xbb\xbfaé": "aé", "\xff\xfea\x00\xe9\x00": "aé", "\xfe\xff\x00a\x00\xe9": "aé",
		"{\x00}\x00": "{\x00}\x00", "a\xe9": "a\xe9", "\x00asm\x01\x00": "\x00asm\x01\x00",
	} {
		if err := os.WriteFile(path, []byte(data), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := Read(path, int64(len(data))); err != nil || string(got) != want {
			t.Errorf("Read(%q) = %q, %v; want %q", data, got, err, want)
		}
		if _, err := Read(path, int64(len(data)-1)); !errors.Is(err, ErrTooLarge) {
			t.Errorf("Read(%q) over the limit = %v", data, err)
		}
	}
	if _, err := Read(dir, 10); !errors.Is(err, ErrNotRegular) {
		t.Errorf("Read of a directory = %v", err)
	}
}

func TestJSON(t *testing.T) {
	var v struct{ A []int }
	if err := JSON([]byte("{/* [ */ \"A\": [1,],\n} // end"), &v); err != nil || len(v.A) != 1 {
		t.Errorf("got %v, %v", v, err)
	}
	for data, want := range map[string]string{
		"{\x00}\x00":               "save it as UTF-8",
		"{\n\n\"A\" 1}":            "line 3",
		"// note\n{\"A\":\n\"x\"}": "line 3",
		strings.Repeat("[", 1<<24): "nested",
	} {
		if err := JSON([]byte(data), &v); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("JSON(%.20q) = %v, want %q", data, err, want)
		}
	}
}
