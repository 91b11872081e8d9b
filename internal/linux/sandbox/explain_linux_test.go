package sandbox

import (
	"errors"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestExplain(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"apparmor_restrict_unprivileged_userns=0": {"/proc/sys/kernel/apparmor_restrict_unprivileged_userns": "1"},
		"seccomp=FILE":                {"/.dockerenv": ""},
		"max_user_namespaces=15000":   {"/proc/sys/user/max_user_namespaces": "0"},
		"unprivileged_userns_clone=1": {"/proc/sys/kernel/unprivileged_userns_clone": "0"},
	} {
		read := func(path string) (string, bool) { text, ok := files[path]; return text, ok }
		got := explainWith(unix.EPERM, false, read)
		if !strings.Contains(got.Error(), want) || !errors.Is(got, unix.EPERM) {
			t.Errorf("%v gives %q", files, got)
		}
		if got := explainWith(unix.EINVAL, false, read); got.Error() != unix.EINVAL.Error() {
			t.Errorf("another failure is blamed on %v: %q", files, got)
		}
	}
}
