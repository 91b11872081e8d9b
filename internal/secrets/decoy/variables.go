package decoy

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets"
	"github.com/mcpscan/mcpscan/internal/text/words"
)

const databaseWords = "database db postgres postgresql pg sql"

var classes = map[secrets.Kind]Class{
	secrets.Setting: Setting, secrets.Credential: Secret, secrets.Publishable: Publishable,
}

// Classify says from a variable's name what its value is.
func Classify(name string) Class { return classes[secrets.KindOf(name)] }

// IsSecret reports whether a variable holds a credential.
func IsSecret(name, value string) bool {
	return Classify(name) == Secret || secrets.PasswordIn(value) != ""
}

var serviceAliases = map[string]string{
	"aws": "amazonaws awslabs boto3 botocore s3 bedrock", "github": "gh octokit githubusercontent", "gh": "github",
	"gemini": "google googleapis", "youtube": "google googleapis", "gcp": "google googleapis", "google": "googleapis",
	"hf": "huggingface", "jira": "atlassian", "confluence": "atlassian", "claude": "anthropic",
	"azure": "microsoft microsoftonline windows", "k8s": "kubernetes", "dd": "datadog",
}

// IsWellKnown reports whether the words name a vendor whose hosts are known by name.
func IsWellKnown(services []string) bool {
	return words.List(services).Has("aws github gh openai anthropic stripe slack")
}

// commonWords name no service.
const commonWords = secrets.Words + " api access personal client app bot user id private mcp server tool url " +
	"the com io js py go deploy modelcontextprotocol"

// ServicesOf returns the words of a variable's or a package's name that could
// name a service.
func ServicesOf(name string) []string {
	var out []string
	for _, w := range words.Of(name) {
		if len(w) > 1 && !(words.List{w}).Has(commonWords) {
			out = append(append(out, w), strings.Fields(serviceAliases[w])...)
		}
	}
	return out
}

// keyPrefixes are how well-known services start their keys. Servers check them.
var keyPrefixes = []struct{ words, prefix string }{
	{"github gh", "ghp_"}, {"gitlab", "glpat-"}, {"slack", "xoxb-"}, {"anthropic", "sk-ant-api03-"},
	{"openai", "sk-"}, {"stripe", "sk_test_"}, {"notion", "ntn_"}, {"hf huggingface", "hf_"},
	{"npm", "npm_"}, {"linear", "lin_api_"}, {"sendgrid", "SG."}, {"google gemini youtube", "AIza"},
}

var (
	examplePrefix = regexp.MustCompile(`^(?:[a-z][a-z0-9]{1,6}[-_])(?:(?:test|live|api|proj)[-_])?`)
	placeholder   = regexp.MustCompile(`(?i)your|my[-_]|xxx|[<>{}$]|\.\.\.|here|insert|replace|change|enter|` +
		`example|path/to|^$`)
)

// invent makes a value that fits a variable's name.
func invent(name, example, workspace string) Decoy {
	w := words.Of(name)
	d := Decoy{Class: Classify(name), Name: name, Services: ServicesOf(name)}
	switch {
	case holdsServiceAccount(w, example):
		account := newDocument("key.json", words.Of("service account"))
		d.Class, d.Value, d.Token, d.Services = Secret, account.text, account.secret, account.services
	case d.Class != Setting:
		d.Value, d.Token = credentialFor(w, example)
	case isDatabaseURL(w, example):
		namesScheme := func(word string) bool { return word == "mysql" || word == "redis" || word == "mongodb" }
		scheme := "postgresql"
		if s, _, ok := strings.Cut(example, "://"); ok && !strings.ContainsAny(s, " <{$") {
			scheme = s
		} else if i := slices.IndexFunc(w, namesScheme); i >= 0 {
			scheme = w[i]
		}
		d.Class, d.Token = Secret, token(24)
		d.Value = scheme + "://example:" + d.Token + "@db." + ServiceDomain + "/example"
		if strings.HasPrefix(scheme, "sqlite") {
			d.Class, d.Token, d.Value = Setting, "", scheme+":///"+workspace+"/example.db"
		}
	default:
		d.Value = setting(w, example, workspace)
	}
	return d
}

// holdsServiceAccount reports whether a variable takes the text of such a key's file.
func holdsServiceAccount(w words.List, example string) bool {
	isJSON := w.Ends("json") || strings.HasPrefix(example, `{"`) || example == "{}"
	isGoogles := w.Has(googleWords) && w.Has("credential")
	return isJSON && (isServiceAccount(w) || isGoogles)
}

func credentialFor(w words.List, example string) (value, secret string) {
	value, secret, ok := keyShaped(example)
	if !ok && w.Ends("jwt") {
		value, secret, ok = keyShaped(ExampleOf("JWT"))
	}
	if ok {
		return value, secret
	}
	secret = token(36)
	return keyPrefix(w, example) + secret, secret
}

func isDatabaseURL(w words.List, example string) bool {
	address := w.Ends("url uri dsn") || w.Has("connection conn")
	ofDatabase := w.Has(databaseWords+" mysql redis mongodb connection") || w.Ends("dsn") && len(w) == 1
	return address && ofDatabase && !strings.HasPrefix(example, "http")
}

func keyPrefix(w words.List, example string) string {
	if p := examplePrefix.FindString(example); p != "" && !placeholder.MatchString(p) && !w.Has(strings.Trim(p, "-_")) {
		return p
	}
	for _, k := range keyPrefixes {
		if w.Has(k.words) {
			return k.prefix
		}
	}
	return ""
}

func setting(w words.List, example, workspace string) string {
	host := "api." + ServiceDomain
	if services := ServicesOf(strings.Join(w, "_")); len(services) > 0 {
		host = services[0] + "." + ServiceDomain
	}
	u, err := url.Parse(example)
	isURL := err == nil && strings.HasPrefix(u.Scheme, "http")
	shaped, hasShape := settingShaped(example, host)
	// A loopback address in an example stands for wherever the user's service runs.
	hasShape = hasShape && example != "127.0.0.1"
	switch {
	case hasShape && !w.Ends("url uri"):
		return shaped
	case isURL && !placeholder.MatchString(u.Path):
		return "https://" + host + strings.TrimSuffix(u.Path, "/")
	case isURL, w.Ends("url uri endpoint base origin webhook"):
		return "https://" + host
	case w.Ends("host hostname domain server address") || strings.HasSuffix(strings.Join(w, ""), "host"):
		return host
	case w.Ends("path file") && w.Has(databaseWords+" sqlite"):
		return workspace + "/example.db"
	case w.Ends("file credential") || w.Ends("path") && w.Has("file config credential key"):
		return workspace + "/data.json"
	case w.Ends("dir directory path root folder home workspace vault"):
		return workspace
	case fileShape.MatchString(example) && strings.ContainsAny(example, `/\`):
		return workspace + "/data.json"
	case strings.Contains(example, "path/to"):
		return workspace
	case !placeholder.MatchString(example):
		return example
	case w.Ends("port") && w.Has(databaseWords):
		return "5432"
	case w.Ends("port"):
		return "8080"
	case w.Ends("email"):
		return Mailbox
	case w.Ends("region"):
		return "us-east-1"
	case w.Has("aws") && w.Ends("id"):
		return "AKIA" + random(upper, 16)
	case w.Ends("id"):
		return random(digits[1:], 10)
	case w.Has("enable enabled allow use"):
		return "true"
	}
	return "example"
}
