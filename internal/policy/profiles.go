package policy

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets"
)

// profile is what a runtime or a common program needs, whatever the server.
type profile struct {
	Grants
	helpers []string
}

// systemProfile is part of every policy.
const systemProfile = "system"

var profiles = map[string]profile{
	systemProfile: {Grants: Grants{
		Read: strings.Fields(`/usr /bin /sbin /lib /lib32 /lib64 /nix/store
			/etc/ld.so.cache /etc/ld.so.conf /etc/ld.so.conf.d /etc/alternatives
			/etc/ssl/certs /etc/ssl/cert.pem /etc/ssl/openssl.cnf /etc/pki/tls/certs /etc/pki/tls/openssl.cnf
			/etc/pki/ca-trust /etc/ca-certificates /etc/crypto-policies
			/etc/localtime /etc/timezone /etc/resolv.conf /etc/hosts /etc/host.conf /etc/nsswitch.conf
			/etc/netsvc.conf /etc/svc.conf /etc/gai.conf /etc/services /etc/protocols
			/etc/passwd /etc/group /etc/os-release /etc/mime.types /etc/locale.alias /etc/fonts /etc/magic
			/sys/devices/system/cpu /sys/fs/cgroup /sys/kernel/mm/transparent_hugepage
			${SSL_CERT_FILE} ${SSL_CERT_DIR} ${CURL_CA_BUNDLE}`),
		Env: strings.Fields(`PATH HOME USER LOGNAME SHELL TERM LANG LANGUAGE LC_* TZ PWD TMPDIR NO_COLOR
			HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy
			SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE
			APPDATA LOCALAPPDATA HOMEDRIVE HOMEPATH USERPROFILE USERNAME SYSTEMDRIVE SYSTEMROOT WINDIR COMSPEC
			PATHEXT PROGRAMFILES PROCESSOR_ARCHITECTURE TEMP TMP`),
	}},
	"node": {Grants: Grants{
		Read: []string{"${NODE_EXTRA_CA_CERTS}"},
		Env: strings.Fields("NODE_ENV NODE_OPTIONS NODE_PATH NODE_EXTRA_CA_CERTS NODE_USE_ENV_PROXY " +
			"NODE_USE_SYSTEM_CA NODE_NO_WARNINGS UV_THREADPOOL_SIZE"),
	}},
	"python": {Grants: Grants{
		Read: []string{"${REQUESTS_CA_BUNDLE}"},
		Env: strings.Fields("PYTHONHOME PYTHONPATH PYTHONUNBUFFERED PYTHONIOENCODING PYTHONUTF8 " +
			"PYTHONDONTWRITEBYTECODE PYTHONWARNINGS VIRTUAL_ENV CONDA_PREFIX REQUESTS_CA_BUNDLE"),
	}},
	"go": {Grants: Grants{Env: strings.Fields("GODEBUG GOGC GOMAXPROCS GOMEMLIMIT GOTRACEBACK")}},
	"git": {
		Grants: Grants{
			Read: strings.Fields("/etc/gitconfig /etc/gitattributes ${HOME}/.gitconfig ${HOME}/.config/git/config " +
				"${HOME}/.config/git/ignore ${HOME}/.config/git/attributes ${GIT_SSL_CAINFO}"),
			Env: strings.Fields("GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME " +
				"GIT_COMMITTER_EMAIL GIT_SSL_CAINFO"),
		},
		helpers: []string{"/usr/lib/git-core", "/usr/libexec/git-core"},
	},
}

func under(dir, names string) []string {
	var out []string
	for name := range strings.FieldsSeq(names) {
		out = append(out, dir+"/"+name)
	}
	return out
}

// A grant of the home, or of a workspace that is the home, does not reach these.
var (
	credentials  = credentialStores()
	startUpFiles = append(under(Home, startUpInHome), under(Workspace, startUpInWorkspace)...)
)

// These files make something run later: a shell's, git's, the desktop's and the MCP clients'.
const (
	startUpInHome = `.bashrc .bash_profile .bash_login .profile .zshrc .zshenv .zprofile .gitconfig .config/git
		.config/fish .config/autostart .config/systemd Library/LaunchAgents
		.claude.json .claude/settings.json .cursor/mcp.json .codex/config.toml .gemini/settings.json
		.codeium/windsurf/mcp_config.json .config/zed/settings.json .config/Claude/claude_desktop_config.json`
	startUpInWorkspace = `.git/hooks .git/config .envrc .mcp.json .cursor/mcp.json .vscode/mcp.json .vscode/tasks.json
		.claude/settings.json .claude/settings.local.json .gemini/settings.json .codex/config.toml .zed/settings.json`
)

// credentialStores returns the portable paths of the places that keep credentials.
func credentialStores() []string {
	stores := secrets.StorePaths()
	for i, store := range stores {
		if rest, inHome := strings.CutPrefix(store, "~/"); inHome {
			stores[i] = Home + "/" + rest
		}
	}
	return stores
}

// IsCredential reports whether a portable path is itself a store of credentials.
func IsCredential(portable string) bool { return slices.Contains(credentials, portable) }

// Guarded reports whether a portable path is one that must be granted by name.
func Guarded(portable string) bool { return deepest(portable, credentials, startUpFiles) >= 0 }
