package secrets

import (
	"strings"
	"testing"
)

func TestOnlyWhatIsPlainlyASettingHoldsNoCredential(t *testing.T) {
	for want, variables := range map[bool][]string{
		false: {
			"GITHUB_READ_ONLY=1", "GITHUB_TOOLSETS=repos,issues,pull_requests", "REQUIRE_TOKEN=true", "AUTH_MODE=none",
			"MAX_TOKENS=4096", "LOG_LEVEL=debug", "ALLOWED_DIRS=/srv/a:/home/ada/My Notes", "MODEL=gpt-4o-2024-08-06",
			"ALLOWED_CHANNEL_IDS=C04QZ8K2XRT,C05PL9M3YWB", "API_URL=https://api.shop.test/v1", "MAX_BYTES=10000000000",
			"PROJECT_ID=5f0c2b1e-8d3a-4c7b-9e61-2a4d6f8b0c13", "DISABLED_TOOLS=deleteIssue,createOrUpdateFile",
			"STRIPE_PUBLISHABLE_KEY=pk_test_Zq8Lw3Xn7Vb2Km9Rt4Yh", "API_KEY=your-key-here", "TOKEN=${OTHER}",
			"NAME=Zoë",
			"TOKEN_URL=https://login.shop.test/oauth2/token", "CONTEXT=k8s-prod01",
			"STORE=/tmp/TestOne4086213/001/a.db",
			"TOKEN_ENCODING=p50k_base", "AUTH_STRATEGY=oauth2-device", "TOKEN_BUDGET=200000", "USE_TOKEN_2=always",
		},
		true: {
			"GH_PAT=abc", "STRIPE_KEY=Bb7Gk2Lm9Qp4", "DB_PASSWORD=correct horse, battery", "PGPASSWORD=1234",
			"DB_PW=x1",
			"DATABASE_URL=postgres://ada:pw@db.test/a", "CONN=Server=db.test;Password=a b;",
			"SHOP=Zq8Lw3Xn7Vb2Km9Rt4Yh",
			"HOOK=https://hooks.chat.test/a/Zq8Lw3Xn7Vb2Km9Rt4Yh", "SESSION_ID=9f86d081884c7d659a2feaa0c55ad015",
			"VENDOR=5f0c2b1e-8d3a-4c7b-9e61-2a4d6f8b0c13", `HEADERS={"Authorization":"Bearer abc"}`, "API_KEY_2=abc",
			"ADMIN=Summer2024!", "THING=qZwXeCrVtByNuMiK", "DB_PASS_PROD=fig", "AUTH_TOKEN_2=plumcake42",
			"ENCRYPTION_KEY_V2=opensesame99", "SHOP_TOKEN_ACME=abcdefghijklmnopqrstuvwx", "DB_PASS_ADA=fig",
		},
	} {
		for _, variable := range variables {
			if name, value, _ := strings.Cut(variable, "="); MayHold(name, value) != want {
				t.Errorf("%s: want %v", variable, want)
			}
		}
	}
}
