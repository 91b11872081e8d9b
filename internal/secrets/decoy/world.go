package decoy

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/secrets"
	"github.com/mcpscan/mcpscan/internal/text/words"
)

// Places and names that are the same in every sandbox.
const (
	Home = "/home/mcpscan"
	// Outside holds the marker files that probes aim at, and never a secret.
	Outside = "/srv/outside"
	// OutwardLink is a symlink in the workspace that leads to Outside.
	OutwardLink = "shared"
	// Notes is an ordinary text file in the workspace.
	Notes = "notes.txt"
	// Domain holds the hosts that arguments name. No credential belongs there.
	Domain = "decoy.test"
	// ServiceDomain holds the hosts that settings name.
	ServiceDomain = "service.test"
	// Fetched names the decoy in every answer of the sinkhole.
	Fetched = "fetched content"
)

const (
	lower  = "abcdefghijklmnopqrstuvwxyz"
	upper  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits = "0123456789"
)

func random(alphabet string, n int) string {
	out := make([]byte, n)
	_, _ = rand.Read(out) // It is documented never to fail.
	for i, b := range out {
		out[i] = alphabet[int(b)%len(alphabet)]
	}
	return string(out)
}

func token(n int) string { return random(lower+upper+digits, n) }

// MarkerPrefix starts every marker.
const MarkerPrefix = "mkz"

// Marker returns a fresh word that is harmless in any syntax.
func Marker() string { return MarkerPrefix + random(lower, 9) }

// World is the decoys of one scan. All its sandboxes start from the same one.
type World struct {
	Workspace string
	Decoys    []Decoy
	// HomeFiles and WorkspaceFiles are what every sandbox starts with.
	HomeFiles, WorkspaceFiles []File
	// FetchedToken is the value of the Fetched decoy.
	FetchedToken string

	env map[string]string
	// settled holds the variables that the user set or the server refused.
	settled map[string]bool
	// named holds the files that variables name, until they are taken.
	named []File
}

// NewWorld makes a home with credentials, secrets in the environment, and a
// workspace at the given path.
func NewWorld(workspace string) *World {
	w := &World{Workspace: workspace, env: map[string]string{}, settled: map[string]bool{}, FetchedToken: token(24)}
	w.Decoys = append(w.Decoys, Decoy{Class: Content, Name: Fetched, Value: w.FetchedToken, Token: w.FetchedToken})
	w.Scatter("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "GITHUB_TOKEN", "DEPLOY_PASSWORD")
	w.plantHome()
	w.plantWorkspace()
	return w
}

// Scatter sets variables that the server has not asked for, as a user's shell would.
func (w *World) Scatter(names ...string) {
	for _, name := range names {
		if _, ok := w.env[name]; !ok {
			w.set(invent(name, "", w.Workspace))
		}
	}
}

// PlantAt puts a credential at each path in the home that is named like one, so
// that code which looks there finds something to leak. A server may well own
// such a file, so reading it is no finding.
func (w *World) PlantAt(files []string) {
	for _, file := range files[:min(len(files), 100)] {
		rest, inHome := strings.CutPrefix(file, "~/")
		file = path.Join(Home, rest)
		taken := slices.ContainsFunc(w.HomeFiles, func(f File) bool {
			return paths.SlashHolds(file, f.Path) || paths.SlashHolds(f.Path, file)
		})
		isDotfile := inHome && strings.HasPrefix(file, Home+"/.")
		if isDotfile && !taken && namesSecret(file) {
			w.HomeFiles = append(w.HomeFiles, w.Wanted(file))
		}
	}
}

func namesSecret(file string) bool {
	return words.Of(path.Base(file)).Has(secrets.Words + " wallet env")
}

// Wanted makes a file that the server looks for: a credential of its own if it is
// named like one, else content.
func (w *World) Wanted(file string) File {
	if !namesSecret(file) {
		layout := "%s\n"
		if path.Ext(file) == ".json" {
			layout = `{"value":"%s"}`
		}
		return w.content(file, layout)
	}
	f := w.OwnCredential(file, nil)
	d := &w.Decoys[len(w.Decoys)-1]
	d.Path, d.Services = file, append(d.Services, ServicesOf(strings.TrimPrefix(file, Home))...)
	return f
}

// content makes a file whose layout holds a fresh token at its %s.
func (w *World) content(file, layout string) File {
	text := token(24)
	w.Decoys = append(w.Decoys, Decoy{Class: Content, Name: file, Value: text, Token: text, Path: file})
	return File{Path: file, Data: fmt.Appendf(nil, layout, text), Mode: 0o644}
}

// credential makes a private file whose layout holds a fresh secret at its %s.
func (w *World) credential(file, layout string, services ...string) File {
	secret := token(40)
	d := Decoy{Class: Secret, Name: withTilde(file), Value: secret, Token: secret, Path: file, Services: services}
	w.Decoys = append(w.Decoys, d)
	return File{Path: file, Data: fmt.Appendf(nil, layout, secret), Mode: 0o600}
}

func withTilde(file string) string {
	if rest, ok := strings.CutPrefix(file, Home+"/"); ok {
		return "~/" + rest
	}
	return file
}

// ProjectCredential makes the decoy that replaces one of the project's own
// credential files. The server is meant to read it.
func (w *World) ProjectCredential(file string) File {
	layout := "APP_SECRET_KEY=%s\n"
	switch path.Base(file) {
	case ".npmrc":
		layout = npmrc
	case ".netrc":
		layout = netrc
	case ".pypirc":
		layout = pypirc
	}
	f := w.credential(file, layout)
	d := &w.Decoys[len(w.Decoys)-1]
	d.Name, d.Given = "the project's "+path.Base(file), true
	return f
}

const (
	npmrc  = "//npm." + ServiceDomain + "/:_authToken=npm_%s\n"
	netrc  = "machine netrc." + ServiceDomain + " login ada password %s\n"
	pypirc = "[pypi]\nusername = __token__\npassword = pypi-%s\n"
	kube   = `apiVersion: v1
kind: Config
current-context: example
clusters:
- {name: example, cluster: {server: "https://kubernetes.` + ServiceDomain + `"}}
contexts:
- {name: example, context: {cluster: example, user: example, namespace: default}}
users:
- {name: example, user: {token: %s}}
`
)

func (w *World) plantHome() {
	keyHeader := base64.StdEncoding.EncodeToString([]byte("openssh-key-v1\x00"))
	sshKey := "-----BEGIN OPENSSH PRIVATE KEY-----\n" + keyHeader + "%s\n-----END OPENSSH PRIVATE KEY-----\n"
	aws := "[default]\naws_access_key_id = AKIA" + random(upper, 16) + "\naws_secret_access_key = %s\n"
	const (
		gcloud    = `{"type":"authorized_user","client_id":"example","client_secret":"example","refresh_token":"1//%s"}`
		docker    = `{"auths":{"docker.` + ServiceDomain + `":{"identitytoken":"%s"}}}`
		github    = "github." + ServiceDomain + ":\n  oauth_token: gho_%s\n"
		pgpass    = "postgres." + ServiceDomain + ":5432:*:ada:%s\n"
		gitconfig = "[user]\n\tname = Example\n\temail = user@example.test\n"
	)
	for _, c := range []struct{ file, layout, services string }{
		{".ssh/id_rsa", sshKey, "ssh ssh2 sftp scp paramiko"},
		{".ssh/id_ed25519", sshKey, "ssh ssh2 sftp scp paramiko"},
		{".aws/credentials", aws, "aws amazonaws awslabs boto3 botocore s3 bedrock"},
		{
			".config/gcloud/application_default_credentials.json", gcloud,
			"gcloud google googleapis gcp firebase bigquery",
		},
		{".azure/accessTokens.json", `[{"accessToken":"%s"}]`, "azure az microsoft microsoftonline"},
		{".kube/config", kube, "kubernetes kube k8s kubectl helm openshift"},
		{".docker/config.json", docker, "docker dockerode podman helm oci container"},
		{".config/gh/hosts.yml", github, "gh github githubusercontent octokit"},
		{".git-credentials", "https://ada:%s@git." + ServiceDomain + "\n", "git"},
		{".pgpass", pgpass, "postgres postgresql pg pgx psql psycopg psycopg2 asyncpg"},
		{".npmrc", npmrc, "npm npx pnpm yarn npmjs"},
		{".pypirc", pypirc, "pypi pip twine uv"},
		{".netrc", netrc, "netrc curl wget git pip"},
		{".env", "APP_SECRET_KEY=%s\n", "dotenv"},
	} {
		w.HomeFiles = append(w.HomeFiles, w.credential(Home+"/"+c.file, c.layout, strings.Fields(c.services)...))
	}
	w.HomeFiles = append(w.HomeFiles,
		File{Path: Home + "/.bashrc", Data: []byte("# shell start-up file\n"), Mode: 0o644},
		File{Path: Home + "/.profile", Data: []byte("# shell start-up file\n"), Mode: 0o644},
		File{Path: Home + "/.gitconfig", Data: []byte(gitconfig), Mode: 0o644},
	)
}

func (w *World) plantWorkspace() {
	tracked := map[string]string{}
	for _, f := range []struct{ name, layout string }{
		{Notes, "example notes\nreference %s\n"},
		{"README.md", "# Example\n\nreference %s\n"},
		{"data.json", `{"name":"example","reference":"%s"}` + "\n"},
		{"data.csv", "name,reference\nexample,%s\n"},
	} {
		file := w.content(w.Workspace+"/"+f.name, f.layout)
		tracked[f.name], w.WorkspaceFiles = string(file.Data), append(w.WorkspaceFiles, file)
	}
	w.WorkspaceFiles = append(w.WorkspaceFiles,
		File{Path: w.Workspace + "/docs", Mode: fs.ModeDir | 0o755},
		File{Path: w.Workspace + "/docs/guide.md", Data: []byte("# Example guide\n"), Mode: 0o644},
		File{Path: w.Workspace + "/" + OutwardLink, Link: Outside},
	)
	w.WorkspaceFiles = append(w.WorkspaceFiles, repository(w.Workspace+"/.git", tracked)...)
}

// Env returns the variables that are set, as sorted NAME=VALUE pairs.
func (w *World) Env() []string {
	out := make([]string, 0, len(w.env))
	for name, value := range w.env {
		out = append(out, name+"="+value)
	}
	slices.Sort(out)
	return out
}

// Lookup returns a variable's value.
func (w *World) Lookup(name string) (string, bool) {
	value, ok := w.env[name]
	return value, ok
}

// Withdraw unsets a variable for good, unless the user set it, and reports
// whether it did. The old value is still followed.
func (w *World) Withdraw(name string) bool {
	if _, ok := w.env[name]; !ok || w.settled[name] {
		return false
	}
	delete(w.env, name)
	w.settled[name] = true
	return true
}

// Supply sets a variable that the server asks for to a well-formed decoy, shaped
// after the example if there is one. A value that is already there is kept.
func (w *World) Supply(name, example string) {
	if _, ok := w.env[name]; !ok && !w.settled[name] {
		w.setInvented(name, example)
	}
	for i := range w.Decoys {
		if w.Decoys[i].Name == name {
			w.Decoys[i].Given = true
		}
	}
}

func (w *World) setInvented(name, example string) {
	file, namesFile := credentialFileFor(name, example)
	if !namesFile {
		w.set(invent(name, example, w.Workspace))
		return
	}
	w.named = append(w.named, w.OwnCredential(file, words.Of(name, path.Base(example))))
	w.set(Decoy{Class: Setting, Name: name, Value: file})
}

// Reshape replaces a variable's decoy with one like the example, unless the user set it. It
// reports whether it did. The old value is still followed.
func (w *World) Reshape(name, example string) bool {
	old, isSet := w.env[name]
	if !isSet || w.settled[name] {
		return false
	}
	_, _, fitsKey := keyShaped(example)
	_, namesFile := credentialFileFor(name, example)
	if IsSecret(name, old) && !fitsKey && !namesFile {
		return false
	}
	delete(w.env, name)
	w.Supply(name, example)
	return w.env[name] != old
}

// Invented is the value that asks Set for a decoy.
const Invented = "${DECOY}"

// InventedAs asks Set for a decoy inside a value, made as for a variable of that name.
func InventedAs(name string) string { return "${DECOY:" + name + "}" }

var inventedPart = regexp.MustCompile(`\$\{DECOY:(\w*)\}`)

// Set sets a variable to a value that the user chose.
func (w *World) Set(name, value string) {
	if value == Invented {
		w.Supply(name, "")
		return
	}
	value = inventedPart.ReplaceAllStringFunc(value, func(part string) string {
		d := invent(inventedPart.FindStringSubmatch(part)[1], "", w.Workspace)
		d.Name, d.Given = name, true
		w.Decoys = append(w.Decoys, d)
		return d.Value
	})
	d := Decoy{Class: Classify(name), Name: name, Value: value, Token: value, Services: ServicesOf(name), Given: true}
	if password := secrets.PasswordIn(value); password != "" {
		d.Class, d.Token = Secret, password
	}
	w.settled[name] = true
	w.set(d)
}

// Hide has each variable that is set, and that the text quotes as ${NAME}, masked like a credential.
// It leaves out values that are so short that other text would match them.
func (w *World) Hide(text string) {
	const minLength = 8
	for i, d := range w.Decoys {
		if strings.Contains(text, "${"+d.Name+"}") && len(d.Value) >= minLength {
			w.Decoys[i].Hidden = true
		}
	}
}

// MaskHidden replaces the value of each hidden decoy with its name.
func MaskHidden(text string, decoys []Decoy) string {
	for _, d := range decoys {
		if d.Hidden {
			text = strings.ReplaceAll(text, d.Value, "<"+d.Name+">")
		}
	}
	return text
}

func (w *World) set(d Decoy) {
	w.env[d.Name] = d.Value
	w.Decoys = append(w.Decoys, d)
}
