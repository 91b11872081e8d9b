package sandbox

import (
	"fmt"
	"os"
	"strings"
)

// Explain adds to a failure of set-up the restriction that is behind it.
func Explain(err error) error {
	return explainWith(err, os.Geteuid() == 0, func(path string) (string, bool) {
		data, err := os.ReadFile(path)
		return strings.TrimSpace(string(data)), err == nil
	})
}

func explainWith(err error, root bool, read func(path string) (string, bool)) error {
	text := err.Error()
	isRefusal := strings.Contains(text, "not permitted") || strings.Contains(text, "permission denied")
	if !isRefusal && !strings.Contains(text, "no space left") {
		return err
	}
	is := func(sysctl, want string) bool {
		value, _ := read("/proc/sys/" + sysctl)
		return value == want
	}
	_, docker := read("/.dockerenv")
	_, podman := read("/run/.containerenv")
	status, _ := read("/proc/self/status")
	var cause string
	switch {
	case is("user/max_user_namespaces", "0"):
		cause = "User namespaces are switched off. Run `sudo sysctl -w user.max_user_namespaces=15000`"
	case strings.Contains(text, "mount proc"):
		cause = "Parts of /proc are covered, as in a container, so the kernel mounts no other. Start the container " +
			"with `--security-opt systempaths=unconfined`, which in Podman is `--security-opt unmask=ALL`"
	case docker || podman || strings.Contains(status, "Seccomp:\t2"):
		cause = "A container's seccomp or AppArmor profile forbids namespaces. Start the container with " +
			"`--security-opt seccomp=FILE --security-opt apparmor=unconfined`, " +
			"where FILE is container/seccomp.json from mcpscan's repository"
		if is("kernel/apparmor_restrict_unprivileged_userns", "1") {
			cause += ". On its host, also run `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`"
		}
	case !root && is("kernel/apparmor_restrict_unprivileged_userns", "1"):
		cause = "AppArmor forbids user namespaces to unprivileged programs. " +
			"Run mcpscan with sudo, run `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`, " +
			"or load an AppArmor profile that grants `userns` to the mcpscan binary"
	case !root && is("kernel/unprivileged_userns_clone", "0"):
		cause = "User namespaces are closed to unprivileged programs. " +
			"Run mcpscan with sudo, or run `sudo sysctl -w kernel.unprivileged_userns_clone=1`"
	default:
		return err
	}
	return fmt.Errorf("%w. %s", err, cause)
}
