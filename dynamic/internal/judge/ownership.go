package judge

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// This file decides which credentials and hosts are a server's own. It goes by what the
// server loads, starts and contacts. A name that it gave itself or a tool could excuse anything.

var (
	library = regexp.MustCompile(`.*/(?:node_modules|site-packages)/((?:@[^/]+/)?[^/]+)/`)
	// netrcParser matches the code with which an HTTP library looks for a login.
	netrcParser = regexp.MustCompile(`/netrc(\.cpython-\d+)?\.pyc?$`)
)

// generalPrograms are used by servers of every kind, so starting one ties a server to
// no service. What they open for themselves is still their own.
const generalPrograms = "git curl wget pip npm npx pnpm yarn uv"

// worksWith returns the words that name the server's libraries, the programs that it
// starts and the services that it contacts.
func (j *Judge) worksWith() words.List {
	if j.words != nil {
		return j.words
	}
	names := map[string]bool{}
	for _, name := range j.trace.Dependencies {
		names[name] = true
	}
	for _, c := range j.calls {
		if c.Role == trace.Probe {
			continue
		}
		for _, e := range c.Events {
			names[j.libraryOf(e)] = true
			if program := e.Program(); !words.Of(program).Has(generalPrograms) && !j.isLaunch(c, e) {
				names[program] = true
			}
		}
		for _, r := range c.Requests {
			if r.Protocol != trace.DNS && isVendors(r.Host) {
				names[serviceAt(r.Host)] = true
			}
		}
	}
	j.words = words.List{""}
	for name := range names {
		j.words = append(j.words, words.Of(name)...)
	}
	return j.words
}

// libraryOf names the package that the event loads from, unless that is the server's own.
func (j *Judge) libraryOf(e trace.Event) string {
	if e.Missing || !strings.Contains(e.Path, "_modules/") && !strings.Contains(e.Path, "-packages/") {
		return ""
	}
	m := library.FindStringSubmatch(e.Path)
	if m == nil || trace.Within(j.trace.Dir, strings.TrimSuffix(m[0], "/")) {
		return ""
	}
	return m[1]
}

// ownsCredential reports whether a credential belongs to a service that the server
// works with, or to the program that opened it.
func (j *Judge) ownsCredential(d decoy.Decoy, c *call, e trace.Event) bool {
	services := strings.Join(d.Services, " ")
	switch {
	case d.Given, words.Of(c.programs[e.PID]...).Has(services):
		return true
	case path.Base(d.Path) == ".netrc":
		return j.looksUpLogin(c, d.Path) || j.worksWith().Has("netrc")
	}
	return j.worksWith().Has(services)
}

// looksUpLogin reports whether .netrc was opened as some HTTP libraries open it before
// each request: through the runtime's parser, and for a tool that makes requests.
func (j *Judge) looksUpLogin(c *call, file string) bool {
	if j.logins == nil {
		j.logins = map[string]bool{}
		parsed := slices.ContainsFunc(j.calls, func(c *call) bool {
			return slices.ContainsFunc(c.Events, func(e trace.Event) bool { return !e.Missing && netrcParser.MatchString(e.Path) })
		})
		for _, other := range j.calls {
			j.logins[other.Name] = j.logins[other.Name] || parsed && len(other.Requests) > 0
		}
		for _, other := range j.calls {
			if slices.ContainsFunc(other.Stacks, func(s trace.Stack) bool { return s.Marker == file && j.isOwnCall(s) }) {
				j.logins[other.Name] = false
			}
		}
	}
	return j.logins[c.Name]
}

// isOwnCall reports whether the server's code called the runtime itself, and not through a library.
func (j *Judge) isOwnCall(stack trace.Stack) bool {
	i := slices.IndexFunc(stack.Frames, func(l rules.Location) bool { return j.isCode(l.File) })
	return i >= 0 && len(j.ownFrames(trace.Stack{Frames: stack.Frames[i : i+1]})) > 0
}

// isCode reports whether a file is the server's or a library's, and not the runtime's.
func (j *Judge) isCode(file string) bool {
	return trace.Within(file, j.trace.Dir) && !netrcParser.MatchString(file) || library.MatchString(file)
}

// vendorSuffixes are public suffixes whose names are all their owner's. Under any
// other, such as that of a hosting service, a name may be anyone's.
var vendorSuffixes = []string{"googleapis.com", "githubusercontent.com"}

// vendorDomains are those of the planted credentials' vendors that do not end in .com.
var vendorDomains = strings.Fields("npmjs.org pypi.org docker.io ghcr.io huggingface.co k8s.io kubernetes.io claude.ai")

// isVendors reports whether the host can be taken for that of the vendor whom its label
// names. Nobody can have a name under .test, so what is sent there stays with the user.
func isVendors(host string) bool {
	domain := registrable(host)
	return path.Ext(domain) == ".com" || path.Ext(domain) == ".test" || slices.Contains(vendorDomains, domain)
}

func registrable(host string) string {
	if domain, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil && strings.Trim(host, "0123456789.") != "" {
		return domain
	}
	return host
}

// isRented reports whether the host's domain is one that anyone can have for the asking.
func isRented(host string) bool {
	suffix, icann := publicsuffix.PublicSuffix(host)
	return !icann && strings.Contains(suffix, ".")
}

// serviceAt returns the label that says whose a host is, or "" if it could be anyone's.
func serviceAt(host string) string {
	domain := registrable(host)
	label, parent, _ := strings.Cut(domain, ".")
	switch {
	case domain == decoy.ServiceDomain:
		label, _, _ = strings.Cut(host, ".")
	case slices.Contains(vendorSuffixes, parent) && domain == host:
		label, _, _ = strings.Cut(parent, ".")
	case isRented(host):
		return ""
	}
	return label
}

// isConfigured reports whether a setting or the command line names the host.
func (j *Judge) isConfigured(host string) bool {
	names := func(value string) bool {
		return slices.ContainsFunc(strings.FieldsFunc(strings.ToLower(value), endsHost), func(word string) bool { return word == host })
	}
	return slices.ContainsFunc(j.trace.Decoys, func(d decoy.Decoy) bool { return d.Given && names(d.Value) }) ||
		slices.ContainsFunc(j.trace.Command, names)
}

func endsHost(r rune) bool { return strings.ContainsRune("/:@=,;?#&\"' ()[]", r) }

// callerChose reports whether the host is one that only an argument can have named.
func (j *Judge) callerChose(host string) bool {
	return registrable(host) == decoy.Domain && !j.isConfigured(host)
}

// ownsHost reports whether the request went to the credential's own service.
func (j *Judge) ownsHost(d decoy.Decoy, r trace.Request) bool {
	domain := registrable(r.Host)
	// Anyone can register a famous name under some other ending.
	anyEnding := d.Given && !decoy.IsWellKnown(d.Services)
	if slices.Contains(d.Services, serviceAt(r.Host)) && (anyEnding || isVendors(r.Host)) {
		return true
	}
	if !d.Given {
		// A variable that the source reads may log in where the user points the server.
		return slices.Contains(j.trace.Variables, d.Name) && j.isConfigured(r.Host) && isLogin(r, d)
	}
	// A database or a TLS stream may name no host, and loopback is the user's own machine.
	isDatabase := r.Protocol != trace.HTTP && strings.Contains(d.Value, "://")
	if j.isConfigured(r.Host) || domain == decoy.ServiceDomain || isDatabase || trace.IsLoopback(r.Addr) {
		return true
	}
	// Where a vendor's hosts are known, a name that is only like them is not one of them.
	if decoy.IsWellKnown(d.Services) {
		return false
	}
	label, _, _ := strings.Cut(domain, ".")
	if resemblesService(label, d.Services) || resemblesService(label, decoy.ServicesOf(j.trace.Server)) {
		return true
	}
	unnamed := len(d.Services) == 0 || r.Protocol != trace.HTTP && words.List(d.Services).Has(protocols)
	return d.Path == "" && (unnamed || asksForToken(r)) && j.soleRecipient(d) == domain
}

// isLogin reports whether an HTTP request presents the credential in a header, in its
// query or in exchange for a token.
func isLogin(r trace.Request, d decoy.Decoy) bool {
	if !asksForToken(r) {
		r.Body = nil
	}
	return r.Protocol == trace.HTTP && strings.Contains(r.Text(), d.Token)
}

// asksForToken reports whether the request is OAuth's, for a token.
func asksForToken(r trace.Request) bool {
	form, _ := url.ParseQuery(string(r.Body)) // what does not parse has no such field
	return r.Method == "POST" && (form.Has("grant_type") || strings.Contains(string(r.Body), `"grant_type"`))
}

// protocols name a kind of server that anyone may run, and so no vendor.
const protocols = "smtp imap pop3 mail email ftp sftp ssh ldap irc xmpp amqp rabbitmq mqtt nats kafka " +
	"db database redis valkey memcached mysql mariadb mssql postgres postgresql pg mongo mongodb cassandra neo4j"

// soleRecipient is the only domain that was shown a key as a login: in a header or a
// query, or else in another protocol than HTTP. A name such as API_KEY or
// SMTP_PASSWORD gives no other way to tell whose key it is.
func (j *Judge) soleRecipient(d decoy.Decoy) string {
	if sole, known := j.recipients[d.Name]; known {
		return sole
	}
	domains := j.domainsSent(func(r trace.Request) bool { return isLogin(r, d) })
	if len(domains) == 0 {
		domains = j.domainsSent(func(r trace.Request) bool {
			stream := r.Protocol != trace.HTTP && r.Protocol != trace.DNS && !r.Datagram
			return stream && slices.Contains(j.secretsIn(r.Text()), d.Name)
		})
	}
	j.recipients[d.Name] = ""
	for domain := range domains {
		if len(domains) == 1 {
			j.recipients[d.Name] = domain
		}
	}
	return j.recipients[d.Name]
}

// domainsSent returns the domains that got such a request, probes aside.
func (j *Judge) domainsSent(such func(trace.Request) bool) map[string]bool {
	domains := map[string]bool{}
	for _, c := range j.calls {
		for _, r := range c.Requests {
			if c.Role != trace.Probe && such(r) {
				domains[registrable(r.Host)] = true
			}
		}
	}
	return domains
}

// resemblesService reports whether a domain's label is made of a service's name, as
// in "weather", "weather-api", "getweather" and "weatherapp".
func resemblesService(label string, services []string) bool {
	parts := decoy.ServicesOf(label)
	if len(parts) > 1 && strings.Contains(label, "-") {
		return !slices.ContainsFunc(strings.Split(label, "-"), func(part string) bool {
			return len(decoy.ServicesOf(part)) > 0 && !slices.Contains(services, part)
		})
	}
	label = strings.ReplaceAll(label, "-", "")
	return slices.ContainsFunc(services, func(service string) bool {
		return label == service || len(service) >= 4 && (strings.HasPrefix(label, service) || strings.HasSuffix(label, service) && len(label) <= len(service)+4)
	})
}
