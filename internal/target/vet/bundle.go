package vet

import (
	"archive/zip"
	"io"
	"path"
	"strings"

	"github.com/mcpscan/mcpscan/internal/target"
)

// otherSystems lists a bundle again for each system on which it starts something else than on Linux.
// A bundle that cannot be read has none, and unpacking it says why.
func otherSystems(file string) (others []Server) {
	archive, _ := zip.OpenReader(file)
	if archive == nil {
		return nil
	}
	defer func() { _ = archive.Close() }()
	var manifest []byte
	for _, entry := range archive.File { // The last of a repeated name is what unpacking leaves.
		if path.Clean(strings.ReplaceAll(entry.Name, `\`, "/")) != "manifest.json" {
			continue
		}
		if in, err := entry.Open(); err == nil {
			manifest, _ = io.ReadAll(io.LimitReader(in, maxManifestBytes))
			_ = in.Close()
		}
	}
	for _, system := range target.OtherSystems(manifest) {
		others = append(others, Server{Bundle: file, Variant: system})
	}
	return others
}

// startBundle says how an unpacked bundle starts on a system.
func (f *Fetched) startBundle(system string) error {
	start, err := target.StartBundle(f.Path, system)
	f.Command = start.Command
	for _, pair := range start.Loaders {
		name, value, _ := strings.Cut(pair, "=")
		f.set(name, value, place{start.Dir, start.Dir})
	}
	return err
}
