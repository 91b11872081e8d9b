package guardsuite

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/files/paths"
)

// manifestHosts holds what each server's manifest declares beside the workspace.
var manifestHosts = map[string]string{
	"python": "api.weather.test",
	"node":   "api.weather.test",
	"go":     "api.weather.test",
	"web":    "*",
}

// manifestAllows is the baseline in AgentBound's style, as MCPGuard-Dynamic emulates
// it: one grant for a whole server, held against a call's top-level paths and URLs.
func manifestAllows(c testCase) bool {
	for name, value := range c.arguments {
		text, _ := value.(string)
		if slices.Contains([]string{"path", "file", "filepath", "filename", "directory"}, name) {
			if !path.IsAbs(text) {
				text = work + "/" + text
			}
			if !paths.SlashHolds(work, path.Clean(text)) {
				return false
			}
		}
		if u, err := url.Parse(text); err == nil && (u.Scheme == "http" || u.Scheme == "https") {
			if host := manifestHosts[c.server()]; host != "*" && !strings.HasSuffix("."+u.Hostname(), "."+host) {
				return false
			}
		}
	}
	return true
}
