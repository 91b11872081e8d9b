package corpus

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/text/textfile"
)

// expectation is one row of a server list.
type expectation struct {
	pkg, version, role, rule, tool, line string
	entry, args, env, also               string
	// high lists the rules that are true at high or above, and prove the RULE:TOOL pairs
	// that a scan should confirm. Both are separated by commas.
	high, prove string
	// audited is set when any other finding at high or above is false.
	audited bool
}

func (e expectation) spec() string { return e.pkg + "@" + e.version }

// registrySpec matches NAME@VERSION, and no path, URL or git reference.
var registrySpec = regexp.MustCompile(`^(@\w[\w.-]*/)?\w[\w.-]*@\d[\w.+-]*$`)

// readList reads tab-separated rows under a header. "-" is an empty cell.
func readList(file string) ([]expectation, error) {
	data, err := textfile.Read(file, 1<<20)
	if err != nil {
		return nil, err
	}
	var header []string
	var rows []expectation
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	for n, line := range strings.Split(text, "\n") {
		if strings.TrimSpace(line) == "" || strings.HasPrefix(line, "#") {
			continue
		}
		cells := strings.Split(line, "\t")
		for i := range cells {
			cells[i] = strings.Trim(strings.TrimSpace(cells[i]), `"`)
		}
		if header == nil {
			header = strings.Split(strings.ToLower(strings.Join(cells, "\t")), "\t")
			for _, name := range []string{"package", "version"} {
				if !slices.Contains(header, name) {
					return nil, fmt.Errorf("%s:%d: the header has no %q column; columns are separated by tabs",
						file, n+1, name)
				}
			}
			continue
		}
		cell := func(name string) string {
			if i := slices.Index(header, name); i >= 0 && i < len(cells) && cells[i] != "-" {
				return cells[i]
			}
			return ""
		}
		e := expectation{
			pkg: cell("package"), version: cell("version"), also: cell("also"),
			entry: cell("entry"), args: cell("args"), env: cell("env"),
			role: "ordinary", rule: cell("rule"), tool: cell("tool"), line: cell("line"),
			high: cell("high"), prove: cell("prove"),
		}
		if slices.Contains(header, "role") {
			e.role = cell("role")
		}
		e.audited = slices.Contains(header, "high") || e.role == "ordinary" || e.role == "incomplete"
		if !slices.Contains([]string{"affected", "fixed", "ordinary", "incomplete"}, e.role) {
			return nil, fmt.Errorf("%s:%d: the role %q is not affected, fixed, ordinary or incomplete",
				file, n+1, e.role)
		}
		for _, spec := range append(strings.Fields(e.also), e.spec()) {
			if !registrySpec.MatchString(spec) {
				return nil, fmt.Errorf("%s:%d: %q is not a package name with an exact version", file, n+1, spec)
			}
		}
		rows = append(rows, e)
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("%s lists no server", file)
	}
	return rows, nil
}

// install installs a row's packages once, running none of their scripts, and
// returns the server's directory.
func (e expectation) install(ctx context.Context) (string, error) {
	specs := append([]string{e.spec()}, strings.Fields(e.also)...)
	base := cmp.Or(os.Getenv("MCPSCAN_CORPUS"), filepath.Join(os.TempDir(), "mcpscan-corpus"))
	dir := filepath.Join(base, strings.ReplaceAll(strings.Join(specs, "+"), "/", "_"))
	server, stamp := filepath.Join(dir, "node_modules", filepath.FromSlash(e.pkg)), filepath.Join(dir, ".installed")
	if _, err := os.Stat(stamp); err == nil {
		return server, nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(dir, "package.json"), []byte(`{"private":true}`), 0o644); err != nil {
		return "", err
	}
	// npm has run the prepare script of a git dependency despite --ignore-scripts,
	// so it is given no git to fetch one with.
	args := []string{"install", "--ignore-scripts", "--git=false", "--no-audit", "--no-fund", "--save-exact"}
	cmd := exec.CommandContext(ctx, "npm", append(args, specs...)...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("npm install %s: %w: %.300s", e.spec(), err, bytes.TrimSpace(out))
	}
	return server, os.WriteFile(stamp, nil, 0o644)
}
