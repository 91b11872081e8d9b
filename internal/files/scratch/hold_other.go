//go:build !unix

package scratch

import (
	"os"
	"time"
)

func hold(string) (release func()) { return func() {} }

// abandoned goes by age, where a directory cannot be locked.
func abandoned(dir string) bool {
	info, err := os.Lstat(dir)
	return err == nil && info.IsDir() && time.Since(info.ModTime()) > 24*time.Hour
}
