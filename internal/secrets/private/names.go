package private

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets"
	"github.com/mcpscan/mcpscan/internal/secrets/settings"
	"github.com/mcpscan/mcpscan/internal/text/words"
)

// This file says which files are worth reading.

var (
	dependencyDirs = strings.Fields(".git node_modules site-packages __pycache__ .yarn .pnpm-store")
	buildDirs      = strings.Fields("dist build out target coverage .next .nuxt .turbo .cache")
	formats        = strings.Fields(".json .jsonc .json5 .yaml .yml .toml .ini .cfg .cnf .conf .config .properties " +
		".xml .plist .hcl .tfvars .tfstate .pem .key .p8 .ppk")
	keyStores = strings.Fields(".p12 .pfx .jks .keystore .der .key .kdbx .pickle")
	manifests = strings.Fields("package.json package-lock.json npm-shrinkwrap.json pnpm-lock.yaml pyproject.toml")
)

// settingsWords name a file of settings in any format.
const settingsWords = secrets.Words + " config configuration conf setting cred env local private rsa ecdsa ed25519"

func marksInstalled(entry fs.DirEntry) bool {
	return slices.Contains([]string{"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"}, entry.Name())
}

func mayHoldSecrets(path string, built bool) bool {
	name := filepath.Base(path)
	extension := strings.ToLower(filepath.Ext(name))
	isInSettingsDir := !built && words.Of(filepath.Base(filepath.Dir(path))).Has(settingsWords)
	isNamedSo := words.Of(name).Has(settingsWords) || isInSettingsDir
	switch {
	case slices.Contains(manifests, name), extension == ".map", extension == ".pub", extension == ".md":
		return false
	case settings.IsCode(name):
		return isNamedSo
	case slices.Contains(formats, extension), isKeyStore(path), secrets.IsStore(name):
		return true
	}
	isDotFile := extension == strings.ToLower(name)
	return !built && (isNamedSo || isDotFile)
}

// mayBeOutput reports whether a file that is ignored by itself could have been written by
// a compiler or a run. Any other is one that the developer chose to keep private.
func mayBeOutput(name string) bool {
	outputs := strings.Fields(".log .map .lock .sum .tsbuildinfo .sarif .html .md .out")
	isOutput := slices.Contains(outputs, strings.ToLower(filepath.Ext(name)))
	return isOutput || settings.IsCode(name) || slices.Contains(manifests, name)
}

func isKeyStore(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	isOthers := extension == ".pickle" || extension == ".der"
	return slices.Contains(keyStores, extension) && (!isOthers || words.Of(filepath.Base(path)).Has(settingsWords))
}
