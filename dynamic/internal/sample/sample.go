// Package sample makes the smallest valid files of common formats, for tools that parse what
// they are given. None holds a decoy.
package sample

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"path"
	"strings"
)

const text = "example\n"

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
	".zip":  func(w io.Writer) error { return writeZip(w, entry{"example.txt", text}) },
	".tar":  writeTar,
	".tgz":  writeTarGz,
	".gz":   writeTarGz,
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
	var file bytes.Buffer
	if write := writers[extension]; write == nil || write(&file) != nil {
		return []byte(text)
	}
	return file.Bytes()
}

func picture() image.Image { return image.NewGray(image.Rect(0, 0, 16, 16)) }

func writeJPEG(w io.Writer) error { return jpeg.Encode(w, picture(), nil) }

// entry is a file in an archive.
type entry struct{ name, content string }

func writeZip(w io.Writer, entries ...entry) error {
	archive := zip.NewWriter(w)
	for _, e := range entries {
		file, err := archive.Create(e.name)
		if err != nil {
			return err
		}
		if _, err := io.WriteString(file, e.content); err != nil {
			return err
		}
	}
	return archive.Close()
}

func writeTar(w io.Writer) error {
	archive := tar.NewWriter(w)
	if err := archive.WriteHeader(&tar.Header{Name: "example.txt", Mode: 0o644, Size: int64(len(text))}); err != nil {
		return err
	}
	if _, err := io.WriteString(archive, text); err != nil {
		return err
	}
	return archive.Close()
}

func writeTarGz(w io.Writer) error {
	compressed := gzip.NewWriter(w)
	if err := writeTar(compressed); err != nil {
		return err
	}
	return compressed.Close()
}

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
