package document

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Beside returns the file of that name in a directory, or "" if there is none. The
// extension may also be .yml. A link is refused: the directory's author could aim
// it at any file of this machine.
func Beside(dir, name string) (string, error) {
	for _, name := range []string{name, strings.Replace(name, ".yaml", ".yml", 1)} {
		file := filepath.Join(dir, name)
		switch info, err := os.Lstat(file); {
		case errors.Is(err, fs.ErrNotExist):
		case err == nil && !info.Mode().IsRegular():
			return "", fmt.Errorf("%s is not a regular file: name it with a flag if it is meant", file)
		default:
			return file, err
		}
	}
	return "", nil
}
