package sample

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"path"
)

// Entry is a file in an archive, a folder if its name ends in a slash, or a symlink.
type Entry struct{ Name, Content, Link string }

var archivers = map[string]func(io.Writer, ...Entry) error{
	".zip": writeZip,
	".tar": writeTar,
	".tgz": writeTarGz,
	".gz":  writeTarGz,
}

// Archive returns an archive of the kind that an extension stands for.
func Archive(extension string, entries ...Entry) []byte {
	var file bytes.Buffer
	_ = archivers[path.Ext(extension)](&file, entries...) // A buffer takes every write.
	return file.Bytes()
}

func writeZip(w io.Writer, entries ...Entry) error {
	archive := zip.NewWriter(w)
	for _, e := range entries {
		header := &zip.FileHeader{Name: e.Name, Method: zip.Deflate}
		if e.Link != "" {
			header.SetMode(fs.ModeSymlink | fs.ModePerm)
			e.Content = e.Link
		}
		file, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := io.WriteString(file, e.Content); err != nil {
			return err
		}
	}
	return archive.Close()
}

func writeTar(w io.Writer, entries ...Entry) error {
	archive := tar.NewWriter(w)
	for _, e := range entries {
		header := &tar.Header{Name: e.Name, Mode: 0o644, Size: int64(len(e.Content))}
		if e.Link != "" {
			header.Typeflag, header.Linkname = tar.TypeSymlink, e.Link
		}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := io.WriteString(archive, e.Content); err != nil {
			return err
		}
	}
	return archive.Close()
}

func writeTarGz(w io.Writer, entries ...Entry) error {
	compressed := gzip.NewWriter(w)
	if err := writeTar(compressed, entries...); err != nil {
		return err
	}
	return compressed.Close()
}
