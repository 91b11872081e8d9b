package hardcoded

import (
	"regexp"
	"strings"

	"github.com/mcpscan/mcpscan/rules"
)

// format is a kind of key that its issuer made recognisable.
type format struct {
	kind     string
	severity rules.Severity
	prefixes []string
	rest     *regexp.Regexp // what follows the prefix
}

func known(kind string, severity rules.Severity, prefixes, rest string) format {
	return format{kind, severity, strings.Fields(prefixes), regexp.MustCompile("^" + rest)}
}

// formats lists the more specific of two overlapping prefixes first.
var formats = []format{
	known("AWS access key", rules.High, "AKIA ASIA", `[A-Z2-7]{16}`),
	known("GitHub token", rules.High, "ghp_ gho_ ghu_ ghs_ ghr_", `[A-Za-z0-9]{36,76}`),
	known("GitHub token", rules.High, "github_pat_", `\w{60,120}`),
	known("GitLab token", rules.High, "glpat-", `[\w-]{20,}(?:\.\w+)*`),
	known("Slack token", rules.High, "xoxb- xoxp- xoxa- xoxs- xapp-", `\d+-[A-Za-z0-9-]{20,}`),
	known("Slack webhook", rules.High, "https://hooks.slack.com/services/", `T\w{8,}/B\w{8,}/\w{24}`),
	known("Discord webhook", rules.High, "https://discord.com/api/webhooks/", `\d{17,20}/[\w-]{60,}`),
	known("Stripe key", rules.High, "sk_live_ rk_live_", `[A-Za-z0-9]{20,}`),
	known("Stripe test key", rules.Low, "sk_test_ rk_test_", `[A-Za-z0-9]{20,}`),
	known("webhook signing secret", rules.High, "whsec_", `[A-Za-z0-9+/]{30,}=*`),
	known("Anthropic key", rules.High, "sk-ant-", `[a-z]+\d\d-[\w-]{40,}`),
	known("OpenAI key", rules.High, "sk-proj- sk-svcacct- sk-admin-", `[\w-]{40,}`),
	known("OpenRouter key", rules.High, "sk-or-v1-", `[0-9a-f]{64}`),
	known("API key", rules.High, "sk-", `[A-Za-z0-9]{32,64}`),
	known("npm token", rules.High, "npm_", `[A-Za-z0-9]{36}`),
	known("PyPI token", rules.High, "pypi-AgE", `[\w-]{50,}`),
	known("Hugging Face token", rules.High, "hf_", `[A-Za-z0-9]{34}`),
	known("Groq key", rules.High, "gsk_", `[A-Za-z0-9]{52}`),
	known("SendGrid key", rules.High, "SG.", `[\w-]{22}\.[\w-]{43}`),
	known("DigitalOcean token", rules.High, "dop_v1_ doo_v1_", `[0-9a-f]{64}`),
	known("Shopify token", rules.High, "shpat_ shpss_ shpca_", `[0-9a-f]{32}`),
	known("Linear key", rules.High, "lin_api_", `[A-Za-z0-9]{40}`),
	known("Notion token", rules.High, "ntn_", `[A-Za-z0-9]{40,50}`),
	known("Supabase key", rules.High, "sbp_ sb_secret_", `[\w-]{30,}`),
	known("Google OAuth client secret", rules.Medium, "GOCSPX-", `[\w-]{28}`), // installed applications ship theirs
	known("Google API key", rules.Medium, "AIza", `[\w-]{35}`),                // so do web pages
	known(webToken, rules.Medium, "eyJ", `[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}`),
	known("publishable key", rules.Info, "pk_live_ pk_test_ sb_publishable_ phc_ pk.eyJ", `[\w.-]{20,}`),
}

const (
	webToken    = "JSON web token"
	urlPassword = "password in a URL"
)

// Words of identifiers.
const (
	// publicWords mark a key that is meant to be shipped.
	publicWords = "public publishable anon telemetry analytics posthog segment amplitude mixpanel sentry dsn " +
		"instrumentation algolia search rum firebase statsig bugsnag clearcut crux"
	// mockWords mark a value that is made up, whatever its format.
	mockWords = "example sample fake dummy mock placeholder invalid"
	// sampleWords mark a value that guards nothing.
	sampleWords = "test demo page next cancel continuation sync"
)

// placeholders are parts of values that stand in for a secret.
var placeholders = strings.Fields("example sample placeholder your changeme change_me change-me replace dummy fake " +
	"redacted xxxx **** .... 123456 abcdef 000000 aaaaaa ${ {{ < %s")
