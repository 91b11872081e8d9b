package contained

import (
	"encoding/csv"
	"os"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/target"
)

// Two volumes outlive a container: Go's build cache, and the packages that were fetched for Linux.
const (
	cacheVolume    = "mcpscan-cache"
	cacheDir       = "/mcpscan/cache"
	packagesVolume = "mcpscan-packages"
	packagesDir    = "/mcpscan/packages"
)

// commonOptions take every privilege away. Docker and Podman spell all options here alike.
var commonOptions = []string{
	"run", "--rm", "--interactive", "--pull=never", "--entrypoint=mcpscan", "--user=0:0",
	"--cap-drop=ALL", "--security-opt=no-new-privileges",
	// What passes through the streams holds the user's settings, and belongs in no log.
	"--log-driver=none",
}

// sandboxOptions give back what building the sandbox takes.
var sandboxOptions = []string{
	// These map the ids of a user namespace, so that the server need not be root.
	"--cap-add=SETUID", "--cap-add=SETGID", "--cap-add=SETFCAP",
	// These read a project of any owner, and hand Go's build cache to the sandbox.
	"--cap-add=DAC_OVERRIDE", "--cap-add=CHOWN",
	// The usual AppArmor profiles forbid every mount, and SELinux would have the project relabelled.
	"--security-opt=apparmor=unconfined", "--security-opt=label=disable",
}

// registryVariables are passed on to the container that fetches packages, if they are set.
var registryVariables = []string{
	"npm_config_registry", "NPM_CONFIG_REGISTRY", "UV_DEFAULT_INDEX", "UV_INDEX_URL",
	"HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy",
}

// scanOptions are those of the container that runs the server.
func scanOptions(t *target.Target, seccompProfile string) []string {
	options := slices.Concat(commonOptions, sandboxOptions, []string{
		"--network=none", "--security-opt=seccomp=" + seccompProfile, "--env=XDG_CACHE_HOME=" + cacheDir,
		mountOption("volume", cacheVolume, cacheDir),
		mountOption("volume", packagesVolume, packagesDir, "ro"),
	})
	for _, path := range shownPaths(t) {
		options = append(options, mountOption("bind", path, path, "ro"))
	}
	return options
}

// fetchOptions are those of the container that has a network. It sees nothing of the project.
func fetchOptions() []string {
	options := append(slices.Clone(commonOptions), mountOption("volume", packagesVolume, packagesDir))
	for _, name := range registryVariables {
		if os.Getenv(name) != "" {
			options = append(options, "--env="+name)
		}
	}
	return options
}

// mountOption writes its value as a line of CSV, so that no path can add a field.
func mountOption(kind, source, destination string, flags ...string) string {
	var line strings.Builder
	fields := append([]string{"type=" + kind, "source=" + source, "target=" + destination}, flags...)
	_ = csv.NewWriter(&line).WriteAll([][]string{fields}) // A Builder takes everything.
	return "--mount=" + strings.TrimSuffix(line.String(), "\n")
}

// shownPaths lists the project and the code that it loads from elsewhere. None lies inside another.
func shownPaths(t *target.Target) (shown []string) {
	all := append(libraries(t), t.Project)
	slices.Sort(all)
	for _, path := range all {
		isCovered := slices.ContainsFunc(shown, func(dir string) bool { return paths.Holds(dir, path) })
		if _, err := os.Stat(path); err == nil && !isCovered {
			shown = append(shown, path)
		}
	}
	return shown
}

// libraries is the target's runtime without this machine's interpreters, since the image has its own.
func libraries(t *target.Target) []string {
	isInterpreter := func(path string) bool { return path == t.GoRoot || slices.Contains(t.Interpreters, path) }
	return append(slices.DeleteFunc(slices.Clone(t.Runtime), isInterpreter), t.Python.Sites...)
}
