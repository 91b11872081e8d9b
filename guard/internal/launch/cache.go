package launch

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/internal/files/cachedir"
)

// cache holds what has been installed for one request, in a directory for each version. None is ever
// changed, since a server may be running from it.
type cache struct{ dir string }

func digest(parts ...string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}

func openCache(request ...string) (cache, error) {
	root := cachedir.Path("packages")
	if root == "" {
		return cache{}, errors.New("there is nowhere to keep its package: set XDG_CACHE_HOME")
	}
	c := cache{filepath.Join(root, digest(request...))}
	return c, os.MkdirAll(c.dir, 0o700)
}

// scratch makes a directory to install in, which keep can take.
func (c cache) scratch() (dir string, remove func(), err error) {
	c.removeAbandoned()
	dir, err = os.MkdirTemp(c.dir, ".new")
	return dir, func() { _ = os.RemoveAll(dir) }, err // What is left is never used.
}

// abandonedAfter is longer than any fetch that another guard may still be at.
const abandonedAfter = time.Hour

// removeAbandoned removes what fetches that were killed have left, for any request.
func (c cache) removeAbandoned() {
	for _, dir := range glob(filepath.Dir(c.dir), "*/.new*") {
		if info, err := os.Stat(dir); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.RemoveAll(dir) // The next start tries again.
		}
	}
}

// find returns a version's directory, if it has been installed, and marks it as the last one used.
func (c cache) find(version string) (dir string, found bool) {
	dir = filepath.Join(c.dir, digest(version))
	return dir, os.Chtimes(dir, time.Time{}, time.Now()) == nil
}

// keep makes a finished installation a version's. Another guard may have been first.
func (c cache) keep(installed, version string) (string, error) {
	err := os.Rename(installed, filepath.Join(c.dir, digest(version)))
	if dir, found := c.find(version); found {
		return dir, nil
	}
	return "", err
}

// last returns the version that was used last, for when the registry cannot be asked.
func (c cache) last() (dir string, found bool) {
	used := func(dir string) time.Time {
		info, err := os.Stat(dir)
		if err != nil {
			return time.Time{}
		}
		return info.ModTime()
	}
	versions := glob(c.dir, "[0-9a-f]*")
	if len(versions) == 0 {
		return "", false
	}
	return slices.MaxFunc(versions, func(a, b string) int { return used(a).Compare(used(b)) }), true
}

// lookUpTime bounds asking a registry for the newest version when an earlier one is at hand.
const lookUpTime = 10 * time.Second
