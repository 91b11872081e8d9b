package native

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/dynamic/internal/runtimes"
	"github.com/mcpscan/mcpscan/dynamic/internal/shape"
	"github.com/mcpscan/mcpscan/dynamic/internal/sinkhole"
	"github.com/mcpscan/mcpscan/internal/linux/sandbox"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
)

const (
	caBundle = "/etc/ssl/certs/ca-certificates.crt"
	// readFile is where the hooks note what is read of an answer.
	readFile = engine.Hooks + "/reads"
	// sshSettings have the client trust the sinkhole, as it would a host that its user knows.
	sshSettings = "StrictHostKeyChecking no\nUserKnownHostsFile /dev/null\nLogLevel ERROR\n"
)

// systemFiles returns what a sandbox has in place of the machine's own settings.
func systemFiles(ca []byte) []decoy.File {
	account := fmt.Sprintf("mcpscan:x:%d:%[1]d::%s:/bin/sh\n", sandbox.UID, decoy.Home)
	files := append([]decoy.File{{Path: engine.Bin, Mode: fs.ModeDir | 0o755}}, runtimes.Hooks().Files...)
	files = append(files, decoy.File{Path: shape.InputDir, Mode: fs.ModeDir | 0o755})
	for path, text := range map[string]string{
		runtimes.ReportFile:                "",
		readFile:                           "",
		caBundle:                           string(ca),
		trustStore:                         string(javaKeyStore(ca)),
		"/etc/ssl/cert.pem":                string(ca),
		"/etc/pki/tls/certs/ca-bundle.crt": string(ca),
		"/etc/passwd":                      "root:x:0:0::/root:/bin/sh\n" + account,
		"/etc/group":                       fmt.Sprintf("root:x:0:\nmcpscan:x:%d:\n", sandbox.UID),
		"/etc/resolv.conf":                 "nameserver " + sinkhole.PublicAddr + "\noptions timeout:1 attempts:1\n",
		"/etc/ssh/ssh_config":              sshSettings,
		"/etc/nsswitch.conf":               "passwd: files\ngroup: files\nhosts: files dns\n",
	} {
		files = append(files, decoy.File{Path: path, Data: []byte(text), Mode: 0o644})
	}
	return files
}

// baseVariables are what every runtime needs.
func (e *nativeEngine) baseVariables() []runtimes.Variable {
	path := slices.Concat([]string{engine.Bin}, e.Target.Path, engine.SystemPath)
	variables := []runtimes.Variable{
		{Name: "PATH", Value: strings.Join(path, ":"), Separator: ":"},
		{Name: "USER", Value: "mcpscan"},
		{Name: "LOGNAME", Value: "mcpscan"},
		{Name: "SHELL", Value: "/bin/sh"},
		{Name: "LANG", Value: "C.UTF-8"},
		{Name: "PWD", Value: e.Target.Dir},
		{Name: "PYTHONUNBUFFERED", Value: "1"},
	}
	if e.Witness == Unobserved {
		return variables
	}
	variables = append(variables, runtimes.Hooks().Env...)
	for _, name := range []string{"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "DENO_CERT"} {
		variables = append(variables, runtimes.Variable{Name: name, Value: caBundle})
	}
	const javaOptions = "-Djavax.net.ssl.trustStore=" + trustStore
	return append(variables, runtimes.Variable{Name: "JAVA_TOOL_OPTIONS", Value: javaOptions, Separator: " "})
}

// environment lets the server's variables replace ours, or extend those that are lists.
func (e *nativeEngine) environment(servers []string) (env []string) {
	variables := e.baseVariables()
	for _, pair := range servers {
		name, value, _ := strings.Cut(pair, "=")
		i := slices.IndexFunc(variables, func(v runtimes.Variable) bool { return v.Name == name })
		switch {
		case i < 0:
			variables = append(variables, runtimes.Variable{Name: name, Value: value})
		case variables[i].Separator != "":
			variables[i].Value += variables[i].Separator + value
		default:
			variables[i].Value = value
		}
	}
	for _, v := range variables {
		env = append(env, v.Name+"="+v.Value)
	}
	return env
}
