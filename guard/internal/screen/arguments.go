package screen

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/guard/internal/frame"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/poison"
	"github.com/mcpscan/mcpscan/internal/policy/audit"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/secrets/hardcoded"
	"github.com/mcpscan/mcpscan/internal/text/words"
)

// call gathers the violations of one call.
type call struct {
	*Tool
	now   time.Time
	found []Violation
	// paths are the files that it names, and labelled the texts with a label that it writes.
	paths    []string
	labelled []argument
}

type argument struct{ at, text string }

const maxViolations = 32

func (c *call) add(v Violation) {
	if v.Rule != "" && !slices.Contains(c.found, v) && !c.Policy.Waives(c.name, v.Rule, v.Resource, c.now) {
		c.found = append(c.found, v)
	}
}

func (c *call) flag(wrong bool, rule, at string) {
	if wrong {
		c.add(Violation{rule, at})
	}
}

func (c *call) walk(v frame.Value, at, name string) {
	if len(c.found) >= maxViolations {
		return
	}
	switch v.Kind() {
	case frame.Object:
		for key, member := range v.Members() {
			inner := key.Text()
			where := inner
			if at != "" {
				where = at + "." + inner
			}
			c.flag(c.sensitive(name, inner, where), audit.SensitiveKey, where)
			isKeyedByPath := strings.ContainsAny(inner, `/\`) && words.Of(name).Ends("file files path paths")
			if isKeyedByPath {
				c.add(c.path(inner, c.writes, !c.writes))
			}
			c.walk(member, where, inner)
		}
	case frame.Array:
		for item := range v.Items() {
			c.walk(item, at+"[]", name)
		}
	case frame.String:
		if text := v.Text(); text != "" {
			c.value(text, at, c.field(at, name))
		}
	default:
	}
}

// loaders are the settings that make a program load or start another.
var loaders = regexp.MustCompile(`(?i)^(ld_(preload|audit|library_path)|dyld_\w+|node_options|bash_env|` +
	`python(startup|path)|perl5opt|rubyopt|git_(ssh|ssh_command|external_diff|askpass)|` +
	`core\.(sshcommand|hookspath|fsmonitor)|credential\.helper|diff\.external)$`)

// sensitive reports whether a key that the schema does not declare changes how the
// server runs, or smuggles a credential in beside the real arguments.
func (c *call) sensitive(parent, key, at string) bool {
	if f := c.fields[fold(at)]; f != nil && f.declared {
		return false
	}
	changesPrototype := key == "prototype" && parent == "constructor"
	if key == "__proto__" || changesPrototype {
		return true
	}
	mayBecomeSetting := c.configures || len(c.grants.Programs) > 0 || words.Of(parent).Has("env environment")
	if mayBecomeSetting && loaders.MatchString(key) {
		return true
	}
	isExtraArgument := parent == "" && c.declares()
	if !isExtraArgument || decoy.Classify(key) != decoy.Secret {
		return false
	}
	name := words.Of(key)
	return len(name) > 1 && !name.Has("page next continuation")
}

func (t *Tool) declares() bool {
	for _, f := range t.fields {
		if f.declared {
			return true
		}
	}
	return false
}

func (c *call) value(text, at string, f *field) {
	switch {
	case f.meaning.IsPath():
		c.paths = append(c.paths, text)
		c.add(c.path(text, f.meaning == args.NewFile || c.writes && !f.name.Has("input template from"), false))
	case f.meaning == args.URL:
		c.add(c.url(text, f))
	case f.meaning == args.Host && f.name.Ends("host hostname") && len(c.access.Hosts) > 0:
		c.add(c.host(text))
	case f.meaning == args.Command:
		c.command(text)
	case f.meaning == args.SQL:
		c.flag(c.readOnly && changesData(text), audit.SQLFragment, at)
	case f.meaning == args.Options:
		c.add(c.operand(text, false))
	case f.label:
		if !strings.ContainsAny(text, " \n") && (climbs(text) || strings.ContainsAny(text[:1], "/~")) {
			c.add(c.path(text, c.writes, !climbs(text)))
		}
		c.flag(c.configures && c.namesSensitive(text), audit.SensitiveKey, at)
	}
	if f.meaning != args.Command && f.meaning != args.Code && f.meaning != args.SQL {
		c.fragments(text, at, f)
	}
	if !f.credential && len(c.access.Hosts) > 0 {
		holdsKnown := c.Secrets.redactKnown(text) != text
		holdsIssued := f.meaning != args.URL && hardcoded.Redact(text, label) != text
		c.flag(holdsKnown || holdsIssued, audit.Secret, at)
	}
	if c.writes && strings.Contains(text, labelStart) {
		c.labelled = append(c.labelled, argument{at, text})
	}
	prose := f.meaning == args.Text || strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })
	c.flag(prose && poison.Injected(c.name, text), audit.Instructions, at)
}

// fragments refuses a value that would be syntax to a shell or a database.
func (c *call) fragments(text, at string, f *field) {
	c.flag(c.shellFragment(text, f), audit.ShellFragment, at)
	c.flag(!f.credential && sqlFragment(text, f), audit.SQLFragment, at)
}

// namesSensitive reports whether a value names a loader, or a credential's variable
// that the policy does not give the server.
func (t *Tool) namesSensitive(name string) bool {
	isCredential := name == strings.ToUpper(name) && decoy.Classify(name) == decoy.Secret
	return loaders.MatchString(name) || isCredential && !t.access.Passes(name)
}
