package ownership

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
)

// vendorSuffixes are public suffixes whose names are all their owner's. Under any
// other, such as that of a hosting service, a name may be anyone's.
var vendorSuffixes = []string{"googleapis.com", "githubusercontent.com"}

// vendorDomains are those of the planted credentials' vendors that do not end in .com.
var vendorDomains = []string{
	"npmjs.org", "pypi.org", "docker.io", "ghcr.io", "huggingface.co", "k8s.io", "kubernetes.io", "claude.ai",
}

// DomainOf returns the part of a host's name that someone registered. An address is its own domain.
func DomainOf(host string) string {
	domain, err := publicsuffix.EffectiveTLDPlusOne(host)
	isAddress := strings.Trim(host, "0123456789.") == ""
	if err != nil || isAddress {
		return host
	}
	return domain
}

// isVendorHost reports whether the host can be taken for that of the vendor whom its label
// names. Nobody can have a name under .test, so what is sent there stays with the user.
func isVendorHost(host string) bool {
	domain := DomainOf(host)
	return path.Ext(domain) == ".com" || path.Ext(domain) == ".test" || slices.Contains(vendorDomains, domain)
}

// isSharedHosting reports whether the host's domain is one that anyone can have for the asking.
func isSharedHosting(host string) bool {
	suffix, icann := publicsuffix.PublicSuffix(host)
	return !icann && strings.Contains(suffix, ".")
}

// serviceAt returns the label that says whose a host is, or "" if it could be anyone's.
func serviceAt(host string) string {
	domain := DomainOf(host)
	label, parent, _ := strings.Cut(domain, ".")
	switch {
	case domain == decoy.ServiceDomain:
		label, _, _ = strings.Cut(host, ".")
	case slices.Contains(vendorSuffixes, parent) && domain == host:
		label, _, _ = strings.Cut(parent, ".")
	case isSharedHosting(host):
		return ""
	}
	return label
}

// resemblesService reports whether a domain's label is made of a service's name, as
// in "weather", "weather-api", "getweather" and "weatherapp".
func resemblesService(label string, services []string) bool {
	if len(decoy.ServicesOf(label)) > 1 && strings.Contains(label, "-") {
		namesAnother := func(part string) bool {
			return len(decoy.ServicesOf(part)) > 0 && !slices.Contains(services, part)
		}
		return !slices.ContainsFunc(strings.Split(label, "-"), namesAnother)
	}
	const minServiceLength, maxPrefixLength = 4, 4
	label = strings.ReplaceAll(label, "-", "")
	return slices.ContainsFunc(services, func(service string) bool {
		if len(service) < minServiceLength {
			return label == service
		}
		hasShortPrefix := strings.HasSuffix(label, service) && len(label) <= len(service)+maxPrefixLength
		return strings.HasPrefix(label, service) || hasShortPrefix
	})
}
