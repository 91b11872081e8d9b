package packages

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
)

var (
	// wheelCPU is what a wheel's tag calls this processor.
	wheelCPU = map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH]
	// distInfo matches the directory that records an installed package, and gives its name and version.
	distInfo = regexp.MustCompile(`^([A-Za-z0-9][\w.]*)-(\d[\w.!+]*)\.dist-info$`)
	// wheelTag matches a line of the WHEEL file, and gives the ABI and the platform.
	wheelTag = regexp.MustCompile(`(?m)^Tag: *[\w.]+-([\w.]+)-([\w.]+)`)
)

// wantedWheels lists the packages of the sites that the interpreter can neither load nor has itself.
func wantedWheels(sites []string, own interpreter) (wanted []Package) {
	for _, site := range sites {
		entries, _ := os.ReadDir(site) // A site need not exist.
		for _, entry := range entries {
			m := distInfo.FindStringSubmatch(entry.Name())
			if m == nil || exists(filepath.Join(own.Site, entry.Name())) {
				continue
			}
			record := filepath.Join(site, entry.Name())
			// One that came from a directory or a URL is not the index's package of that name.
			isFromIndex := !exists(filepath.Join(record, "direct_url.json"))
			if isFromIndex && !canLoad(record, own) {
				wanted = append(wanted, Package{Name: m[1], Version: m[2], Python: own.Version})
			}
		}
	}
	return wanted
}

// canLoad reports whether an installed package is pure Python, or was built to run on any Linux like this one.
func canLoad(record string, own interpreter) bool {
	text, _ := textfile.Read(filepath.Join(record, "WHEEL"), maxMetadataBytes)
	tags := wheelTag.FindAllStringSubmatch(string(text), -1)
	abis := []string{"none", "abi3", "cp" + strings.ReplaceAll(own.Version, ".", "")}
	fits := func(tag []string) bool {
		abi, platform := tag[1], tag[2]
		isOurs := strings.HasPrefix(platform, "manylinux") && strings.HasSuffix(platform, wheelCPU)
		return platform == "any" || isOurs && slices.Contains(abis, abi)
	}
	return len(tags) == 0 || slices.ContainsFunc(tags, fits)
}

// fetchWheel unpacks a package's wheel. It never builds one, which would run the package's code.
func fetchWheel(ctx context.Context, p Package, dir string) error {
	cmd := exec.CommandContext(ctx, "uv", "pip", "install", "--quiet", "--no-cache", "--no-deps",
		"--only-binary=:all:", "--python="+p.Python, "--no-python-downloads", "--target="+dir,
		"--", p.Name+"=="+p.Version)
	if said, err := cmd.CombinedOutput(); err != nil {
		text := strings.Join(strings.Fields(string(said)), " ")
		return fmt.Errorf("uv could not fetch it (%w): %s", err, safe.Clip(text, 400))
	}
	return nil
}
