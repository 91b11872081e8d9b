package vet

import (
	"archive/tar"
	"archive/zip"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/mcpscan/mcpscan/internal/text/textfile"
)

// Limits on what one archive unpacks to.
const (
	maxUnpacked      = 1 << 30
	maxEntries       = 200_000
	maxManifestBytes = 4 << 20
)

// budget is what is left of the limits.
type budget struct {
	bytes   int64
	entries int
}

// admit checks one entry, and returns its name with forward slashes.
func (b *budget) admit(ctx context.Context, name string, size int64) (string, error) {
	clean := strings.ReplaceAll(name, `\`, "/")
	b.bytes += min(size, maxUnpacked+1)
	b.entries++
	switch {
	case !filepath.IsLocal(filepath.FromSlash(clean)):
		return "", fmt.Errorf("its entry %q leaves the archive's folder", name)
	case size < 0 || b.bytes > maxUnpacked:
		return "", fmt.Errorf("it unpacks to more than %d MiB", maxUnpacked>>20)
	case b.entries > maxEntries:
		return "", fmt.Errorf("it has more than %d entries", maxEntries)
	}
	return path.Clean(clean), context.Cause(ctx)
}

// inspectTarball checks an npm tarball before npm sees it, and returns its manifest.
func inspectTarball(ctx context.Context, file string) (m manifest, err error) {
	f, err := os.Open(file)
	if err != nil {
		return m, err
	}
	defer func() { _ = f.Close() }()
	unzipped, err := gzip.NewReader(f)
	if err != nil {
		return m, fmt.Errorf("it is not a gzipped tarball: %w", err)
	}
	var left budget
	// Headers and padding count too, or they could be the bomb.
	for archive := tar.NewReader(io.LimitReader(unzipped, 2*maxUnpacked)); ; {
		h, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return m, fmt.Errorf("it is damaged: %w", err)
		}
		name, err := left.admit(ctx, h.Name, h.Size)
		if err != nil {
			return m, err
		}
		if h.Linkname != "" && (path.IsAbs(h.Linkname) || !filepath.IsLocal(path.Join(path.Dir(name), h.Linkname))) {
			return m, fmt.Errorf("its link %q leaves the archive's folder", h.Name)
		}
		if _, rest, _ := strings.Cut(name, "/"); rest == "package.json" {
			data, err := io.ReadAll(io.LimitReader(archive, maxManifestBytes))
			if err := cmp.Or(err, textfile.JSON(data, new(any))); err != nil {
				return manifest{}, fmt.Errorf("its package.json cannot be read: %w", err)
			}
			m = parseManifest(data)
		}
	}
	if !packageName.MatchString(m.Name) {
		return m, errors.New("it has no package.json with a valid name: make the tarball with `npm pack`")
	}
	return m, nil
}

var unsafeInName = regexp.MustCompile(`[^\w-]+`)

// unpackBundle unpacks an MCPB bundle into a directory of its own under dir.
func unpackBundle(ctx context.Context, file, dir string) (string, error) {
	archive, err := zip.OpenReader(file)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return "", fmt.Errorf("it is not a zip archive: %w", err)
	}
	defer func() { _ = archive.Close() }()
	var left budget
	names := make([]string, len(archive.File))
	for i, entry := range archive.File { // The reader holds each entry to the size that it declares.
		names[i], err = left.admit(ctx, entry.Name, int64(entry.UncompressedSize64))
		if err != nil {
			return "", err
		}
	}
	unpacked := filepath.Join(dir, ".bundle")
	if err := os.Mkdir(unpacked, 0o755); err != nil {
		return "", err
	}
	root, err := os.OpenRoot(unpacked)
	if err != nil {
		return "", err
	}
	for i := 0; i < len(names) && err == nil; i++ {
		err = cmp.Or(context.Cause(ctx), unpack(root, archive.File[i], names[i]))
		if err != nil {
			err = fmt.Errorf("its entry %q: %w", archive.File[i].Name, err)
		}
	}
	// Links that each stay inside by their spelling can lead out through one another.
	for i := 0; i < len(names) && err == nil; i++ {
		if archive.File[i].Mode()&fs.ModeSymlink == 0 {
			continue
		}
		_, followed := root.Stat(names[i])
		dangles := errors.Is(followed, fs.ErrNotExist) || errors.Is(followed, syscall.ENOTDIR)
		if followed != nil && !dangles {
			err = fmt.Errorf("its link %q loops or leaves the archive's folder", archive.File[i].Name)
		}
	}
	data, missing := root.ReadFile("manifest.json")
	if err := cmp.Or(err, root.Close()); err != nil {
		return "", err
	} else if missing != nil {
		return "", errors.New("it has no manifest.json at its top")
	} else if err := textfile.JSON(data, new(any)); err != nil {
		return "", fmt.Errorf("its manifest.json cannot be read: %w", err)
	}
	named := filepath.Join(dir, cmp.Or(unsafeInName.ReplaceAllString(parseManifest(data).Name, "-"), "bundle"))
	return named, os.Rename(unpacked, named)
}

func unpack(root *os.Root, entry *zip.File, name string) error {
	if entry.Mode().IsDir() || strings.HasSuffix(entry.Name, `\`) {
		return root.MkdirAll(name, 0o755)
	}
	in, err := entry.Open()
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	if entry.Mode()&fs.ModeSymlink != 0 {
		link, err := io.ReadAll(io.LimitReader(in, 4096))
		if path.IsAbs(string(link)) || !filepath.IsLocal(path.Join(path.Dir(name), string(link))) {
			return errors.New("it is a link that leaves the archive's folder")
		}
		return cmp.Or(err, root.Symlink(string(link), name))
	}
	// A bundle packed on Windows marks no program as executable.
	out, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return cmp.Or(err, out.Close())
}
