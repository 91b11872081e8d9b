package policy

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/internal/policy/audit"
	"github.com/mcpscan/mcpscan/internal/text/document"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
	"github.com/mcpscan/mcpscan/internal/text/words"
)

// Load reads a policy file and checks every entry.
func Load(file string) (*Policy, error) {
	data, err := textfile.ReadBytes(file, document.MaxBytes)
	if err != nil {
		return nil, fmt.Errorf("cannot read the policy: %w", err)
	}
	p, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("policy %s: %w", file, err)
	}
	return p, nil
}

// Parse is Load for a file's content.
func Parse(data []byte) (*Policy, error) {
	p := &Policy{source: string(document.Text(data))}
	lines, err := document.Decode(data, Version, p)
	if err != nil {
		if isForeign(data) {
			err = fmt.Errorf("%w (if it is an MCPGuard policy, convert it with `mcpscan policy import`)", err)
		}
		return nil, err
	}
	return p, p.check(lines)
}

func (p *Policy) check(lines document.Lines) error {
	for i, name := range p.Runtime {
		if _, ok := profiles[name]; !ok {
			advice := words.Suggest(name, slices.Sorted(maps.Keys(profiles)))
			return lines.Errorf(fmt.Sprintf("runtime[%d]", i), "unknown profile %q: %s", name, advice)
		}
	}
	if err := p.Server.check(lines, "server"); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(p.Tools)) {
		if err := p.Tools[name].check(lines, "tools."+name); err != nil {
			return err
		}
	}
	for i, o := range p.Overrides {
		if err := o.check(lines, fmt.Sprintf("overrides[%d]", i)); err != nil {
			return err
		}
	}
	for _, key := range slices.Sorted(maps.Keys(p.Pins)) {
		for i, pin := range p.Pins[key] {
			if !digest.MatchString(pin.Digest) {
				at := fmt.Sprintf("pins.%s[%d]", key, i)
				return lines.Errorf(at, "%q is not a digest of 32 hexadecimal digits", pin.Digest)
			}
		}
	}
	return nil
}

var (
	digest       = regexp.MustCompile(`^[0-9a-f]{32}$`)
	portablePath = regexp.MustCompile(`^(/|[A-Za-z]:[/\\]|\$\{[A-Za-z_]\w*\}(/|$))`)
	waivable     = []string{
		audit.ShellFragment, audit.SQLFragment, audit.Instructions, audit.SensitiveKey, audit.Secret,
	}
)

func (o Override) check(lines document.Lines, at string) error {
	if strings.TrimSpace(o.Reason) == "" {
		return lines.Errorf(at, "an override needs a reason")
	}
	if _, err := time.Parse(time.DateOnly, o.Expires); err != nil && o.Expires != "" {
		return lines.Errorf(at+".expires", "%q is not a date such as 2030-01-31", o.Expires)
	}
	for i, pin := range o.Pins {
		if !digest.MatchString(pin) && (pin != Any || o.Tool == "") {
			const message = `%q is not a digest of 32 hexadecimal digits, or "*" beside a tool`
			return lines.Errorf(fmt.Sprintf("%s.pins[%d]", at, i), message, pin)
		}
	}
	for i, waiver := range o.Waive {
		if rule, resource, _ := strings.Cut(waiver, " "); !slices.Contains(waivable, rule) || resource == "" {
			const message = "write a rule, a space and an argument or %q; for the rule, %s"
			return lines.Errorf(fmt.Sprintf("%s.waive[%d]", at, i), message, audit.Reply, words.Suggest(rule, waivable))
		}
	}
	return o.Grants.check(lines, at)
}

func (g Grants) check(lines document.Lines, at string) error {
	for _, kind := range Kinds {
		for i, entry := range *g.Of(kind) {
			if err := kind.check(entry); err != nil {
				return lines.Errorf(fmt.Sprintf("%s.%s[%d]", at, kind.key(), i), "%v", err)
			}
		}
	}
	return nil
}

// check says why an entry of this kind could never mean what its writer meant.
func (k Kind) check(entry string) error {
	plain := variable.ReplaceAllString(entry, "1")
	switch {
	case entry == "":
		return fmt.Errorf("an entry is empty")
	case strings.Contains(plain, "${"):
		return fmt.Errorf("%q has a variable that is not written ${NAME}", entry)
	case k == Hosts:
		_, err := parseHost(plain)
		return err
	case k == Env:
		if _, err := path.Match(entry, ""); err != nil || strings.ContainsAny(entry, "=$ ") {
			return fmt.Errorf("%q is not a variable's name, or a pattern such as APP_*", entry)
		}
	case k == Programs && (entry == Any || !strings.ContainsAny(entry, `/\*`)):
	case strings.Contains(entry, "*"):
		return fmt.Errorf("%q has a wildcard: name the directory, which covers all that is under it", entry)
	case !portablePath.MatchString(entry):
		return fmt.Errorf("%q must be absolute, or start with %s, %s or %s", entry, Workspace, Home, Project)
	}
	return nil
}
