package source_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fencedCode  = regexp.MustCompile("(?ms)^```.*?^```$")
	inlineCode  = regexp.MustCompile("`[^`\n]*`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

// anchors returns the names that GitHub gives to a page's headings.
func anchors(page []byte) (names []string) {
	for _, found := range heading.FindAllSubmatch(fencedCode.ReplaceAll(page, nil), -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(string(found[1])), "")
		names = append(names, strings.ReplaceAll(words, " ", "-"))
	}
	return names
}

func TestLinksInTheManualResolve(t *testing.T) {
	repository := os.DirFS("../..")
	pages, err := fs.Glob(repository, "docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatalf("found %d pages: %v", len(pages), err)
	}
	var inReadme []string
	for _, page := range append(pages, "README.md", "CHANGELOG.md") {
		text, err := fs.ReadFile(repository, page)
		if err != nil {
			t.Fatal(err)
		}
		prose := inlineCode.ReplaceAll(fencedCode.ReplaceAll(text, nil), nil)
		for _, found := range link.FindAllStringSubmatch(string(prose), -1) {
			if strings.Contains(found[1], "://") {
				continue
			}
			name, anchor, _ := strings.Cut(found[1], "#")
			target := page
			if name != "" {
				target = path.Join(path.Dir(page), name)
			}
			if page == "README.md" {
				inReadme = append(inReadme, target)
			}
			if _, err := fs.Stat(repository, target); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, found[1])
				continue
			}
			linked, _ := fs.ReadFile(repository, target)
			if anchor != "" && !slices.Contains(anchors(linked), anchor) {
				t.Errorf("%s links to %s, and there is no such heading", page, found[1])
			}
		}
	}
	for _, page := range pages {
		if !slices.Contains(inReadme, page) {
			t.Errorf("README.md does not link to %s", page)
		}
	}
}
