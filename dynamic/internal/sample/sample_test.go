package sample

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/xml"
	"fmt"
	"image"
	"io/fs"
	"path"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func TestImagesDecode(t *testing.T) {
	for name, want := range map[string]string{"a.png": "png", "a.JPG": "jpeg", "a.gif": "gif"} {
		if _, format, err := image.Decode(bytes.NewReader(For(name))); format != want {
			t.Errorf("%s is a %q: %v", name, format, err)
		}
	}
}

func TestATarballUnpacks(t *testing.T) {
	unpacked, err := gzip.NewReader(bytes.NewReader(For("a.tar.gz")))
	if err != nil {
		t.Fatal(err)
	}
	if header, err := tar.NewReader(unpacked).Next(); err != nil || header.Name != "example.txt" {
		t.Errorf("%+v: %v", header, err)
	}
}

func TestOfficeFilesHoldThePartsThatTheyName(t *testing.T) {
	for _, name := range []string{"a.xlsx", "a.docx"} {
		data := For(name)
		archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range archive.File {
			content, _ := fs.ReadFile(archive, file.Name)
			var part struct {
				Relationship []struct {
					Target string `xml:",attr"`
				}
			}
			if err := xml.Unmarshal(content, &part); err != nil {
				t.Errorf("%s in %s: %v", file.Name, name, err)
			}
			for _, r := range part.Relationship {
				if _, err := fs.Stat(archive, path.Join(path.Dir(path.Dir(file.Name)), r.Target)); err != nil {
					t.Errorf("%s: %v", name, err)
				}
			}
		}
	}
}

func TestAPDFsOffsetsLeadToItsObjects(t *testing.T) {
	pdf := string(For("a.pdf"))
	offsets := regexp.MustCompile(`(\d+) 00000 n |startxref\n(\d+)`).FindAllStringSubmatch(pdf, -1)
	for i, match := range offsets {
		offset, _ := strconv.Atoi(match[1] + match[2])
		want := fmt.Sprintf("%d 0 obj", i+1)
		if match[2] != "" {
			want = "xref"
		}
		if !strings.HasPrefix(pdf[offset:], want) {
			t.Errorf("%q is not at %d", want, offset)
		}
	}
	if len(offsets) != 6 {
		t.Errorf("there are %d offsets", len(offsets))
	}
}
