package words

import (
	"strings"
	"testing"
)

func TestOf(t *testing.T) {
	for text, want := range map[string]string{
		"repoPath": "repo path", "REPO_PATH": "repo path", "repo-path": "repo path", "HTTPServer": "http server",
		"imageURLs": "image urls", "s3Bucket": "s3 bucket", "": "",
	} {
		if got := strings.Join(Of(text), " "); got != want {
			t.Errorf("Of(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestMatching(t *testing.T) {
	l := Of("listAllowedDirectories")
	if !l.Ends("file directory") || !l.Starts("list") || !l.Has("allowed") {
		t.Errorf("a word of %q was missed", l)
	}
	if l.Ends("list") || l.Has("allow dir") || Of("").Ends("x") {
		t.Errorf("wrong matches in %q", l)
	}
}
