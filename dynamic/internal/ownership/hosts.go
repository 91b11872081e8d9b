package ownership

import (
	"net/url"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/dynamic/internal/sinkhole"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// protocols name a kind of server that anyone may run, and so no vendor.
const protocols = "smtp imap pop3 mail email ftp sftp ssh ldap irc xmpp amqp rabbitmq mqtt nats kafka " +
	"db database redis valkey memcached mysql mariadb mssql postgres postgresql pg mongo mongodb cassandra neo4j"

// CallerChose reports whether the host is one that only an argument can have named.
func (s *Server) CallerChose(host string) bool {
	return DomainOf(host) == decoy.Domain && !s.isConfigured(host)
}

// isConfigured reports whether a setting or the command line names the host.
func (s *Server) isConfigured(host string) bool {
	namesHost := func(value string) bool {
		return slices.Contains(strings.FieldsFunc(strings.ToLower(value), endsHost), host)
	}
	isSetting := func(d decoy.Decoy) bool { return d.Given && namesHost(d.Value) }
	t := s.record.Trace
	return slices.ContainsFunc(t.Decoys, isSetting) || slices.ContainsFunc(t.Command, namesHost)
}

func endsHost(r rune) bool { return strings.ContainsRune("/:@=,;?#&\"' ()[]", r) }

// OwnsHost reports whether the request went to the credential's own service.
func (s *Server) OwnsHost(d decoy.Decoy, r trace.Request) bool {
	// Anyone can register a famous name under some other ending.
	anyEndingWillDo := d.Given && !decoy.IsWellKnown(d.Services)
	if slices.Contains(d.Services, serviceAt(r.Host)) && (anyEndingWillDo || isVendorHost(r.Host)) {
		return true
	}
	if !d.Given {
		// A variable that the source reads may log in where the user points the server.
		return slices.Contains(s.record.Trace.Variables, d.Name) && s.isConfigured(r.Host) && isLogin(r, d)
	}
	domain := DomainOf(r.Host)
	isUsersChoice := s.isConfigured(r.Host) || domain == decoy.ServiceDomain
	// A database or a TLS stream may name no host, and loopback is the user's own machine.
	isDatabase := r.Protocol != trace.HTTP && strings.Contains(d.Value, "://")
	if isUsersChoice || isDatabase || trace.IsLoopback(r.Addr) {
		return true
	}
	// Its own service named this host. Hostile replies test how far it trusts such an address.
	if r.Host == sinkhole.ExampleHost && !slices.Contains(s.record.Trace.Mentioned, r.Host) {
		return true
	}
	// Where a vendor's hosts are known, a name that is only like them is not one of them.
	if decoy.IsWellKnown(d.Services) {
		return false
	}
	label, _, _ := strings.Cut(domain, ".")
	if resemblesService(label, d.Services) || resemblesService(label, decoy.ServicesOf(s.record.Trace.Server)) {
		return true
	}
	if d.Path != "" {
		return s.savesLogin(d.Path, domain)
	}
	namesOnlyProtocol := r.Protocol != trace.HTTP && words.List(d.Services).Has(protocols)
	namesNoVendor := !slices.ContainsFunc(d.Services, mayBeVendor)
	mayLogInAnywhere := namesNoVendor || namesOnlyProtocol || asksForToken(r)
	return mayLogInAnywhere && s.soleRecipient(d) == domain
}

// mayBeVendor rules out the words for a kind of service that many vendors offer over HTTP.
func mayBeVendor(word string) bool { return !words.List{word}.Has("mail email db database") }

// savesLogin reports whether the server writes the file itself, in a call that gets a token from the domain.
func (s *Server) savesLogin(file, domain string) bool {
	logsIn := func(r trace.Request) bool { return asksForToken(r) && DomainOf(r.Host) == domain }
	saves := func(e trace.Event) bool { return e.Written() == file && e.Effective() }
	return slices.ContainsFunc(s.record.Calls, func(c *evidence.Call) bool {
		return c.Role != trace.Probe && slices.ContainsFunc(c.Requests, logsIn) && slices.ContainsFunc(c.Events, saves)
	})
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
	form, _ := url.ParseQuery(string(r.Body)) // What does not parse has no such field.
	return r.Method == "POST" && (form.Has("grant_type") || strings.Contains(string(r.Body), `"grant_type"`))
}

// soleRecipient is the only domain that was shown a key as a login: in a header or a
// query, or else in another protocol than HTTP. A name such as API_KEY or
// SMTP_PASSWORD gives no other way to tell whose key it is.
func (s *Server) soleRecipient(d decoy.Decoy) string {
	if sole, known := s.recipients[d.Name]; known {
		return sole
	}
	domains := s.domainsSent(func(r trace.Request) bool { return isLogin(r, d) })
	if len(domains) == 0 {
		domains = s.domainsSent(func(r trace.Request) bool {
			isStream := r.Protocol != trace.HTTP && r.Protocol != trace.DNS && !r.Datagram
			return isStream && slices.Contains(s.record.SecretsIn(r.Text()), d.Name)
		})
	}
	s.recipients[d.Name] = ""
	if len(domains) == 1 {
		s.recipients[d.Name] = domains[0]
	}
	return s.recipients[d.Name]
}

// domainsSent returns the domains that got such a request, probes aside.
func (s *Server) domainsSent(such func(trace.Request) bool) (domains []string) {
	for _, c := range s.record.Calls {
		for _, r := range c.Requests {
			if c.Role != trace.Probe && such(r) {
				domains = append(domains, DomainOf(r.Host))
			}
		}
	}
	slices.Sort(domains)
	return slices.Compact(domains)
}
