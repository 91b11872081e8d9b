// Package sample makes the smallest valid files of common formats, for tools that parse what
// they are given. None holds a decoy.
package sample

import (
	"bytes"
	_ "embed" // for the database
	"fmt"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"path"
	"slices"
	"strings"
)

const text = "example\n"

// database is SQLite's, and has a table with a few rows.
//
//go:generate sh -c "rm example.db && sqlite3 example.db <example.sql"
//go:embed example.db
var database []byte

var texts = map[string]string{
	".json": `{"name":"example"}` + "\n",
	".yaml": "name: example\n",
	".yml":  "name: example\n",
	".csv":  "name,count\nexample,1\n",
	".xml":  "<name>example</name>\n",
	".html": "<!DOCTYPE html>\n<title>example</title>\n<p>example</p>\n",
	".svg":  `<svg xmlns="http://www.w3.org/2000/svg" width="16" height="16"/>` + "\n",
}

var writers = map[string]func(io.Writer) error{
	".png":  func(w io.Writer) error { return png.Encode(w, picture()) },
	".jpg":  writeJPEG,
	".jpeg": writeJPEG,
	".gif":  func(w io.Writer) error { return gif.Encode(w, picture(), nil) },
	".pdf":  writePDF,
	".xlsx": writeWorkbook,
	".docx": writeDocument,
}

// For returns a file of the format that a name's extension stands for, or else plain text.
func For(name string) []byte {
	extension := strings.ToLower(path.Ext(name))
	if content, isText := texts[extension]; isText {
		return []byte(content)
	}
	if slices.Contains([]string{".db", ".sqlite", ".sqlite3"}, extension) {
		return slices.Clone(database)
	}
	if archivers[extension] != nil {
		return Archive(extension, Entry{Name: "example.txt", Content: text})
	}
	var file bytes.Buffer
	if write := writers[extension]; write == nil || write(&file) != nil {
		return []byte(text)
	}
	return file.Bytes()
}

func picture() image.Image { return image.NewGray(image.Rect(0, 0, 16, 16)) }

func writeJPEG(w io.Writer) error { return jpeg.Encode(w, picture(), nil) }

// writePDF writes one page with one word on it.
func writePDF(w io.Writer) error {
	const drawing = "BT /F1 12 Tf 20 100 Td (example) Tj ET"
	objects := []string{
		"<< /Type /Catalog /Pages 2 0 R >>",
		"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
		"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 200 200] /Contents 4 0 R " +
			"/Resources << /Font << /F1 5 0 R >> >> >>",
		fmt.Sprintf("<< /Length %d >>\nstream\n%s\nendstream", len(drawing), drawing),
		"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
	}
	body, offsets := "%PDF-1.4\n", "0000000000 65535 f \n"
	for i, object := range objects {
		offsets += fmt.Sprintf("%010d 00000 n \n", len(body))
		body += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	_, err := fmt.Fprintf(w, "%sxref\n0 %d\n%strailer\n<< /Size %[2]d /Root 1 0 R >>\nstartxref\n%[4]d\n%%%%EOF\n",
		body, len(objects)+1, offsets, len(body))
	return err
}
