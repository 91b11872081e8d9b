package ownership

import "testing"

func TestServiceAt(t *testing.T) {
	for host, want := range map[string]string{
		"api.weather.test":       "weather",
		"weather.service.test":   "weather",
		"storage.googleapis.com": "googleapis",
		"weather.github.io":      "",
	} {
		if got := serviceAt(host); got != want {
			t.Errorf("%s: got %q, want %q", host, got, want)
		}
	}
}

func TestResemblesService(t *testing.T) {
	for label, want := range map[string]bool{
		"weather": true, "weather-api": true, "getweather": true, "weatherapp": true,
		"weather-stats": false, "collectweather": false, "other": false,
	} {
		if got := resemblesService(label, []string{"weather"}); got != want {
			t.Errorf("%s: got %t", label, got)
		}
	}
}
