package decoy

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/words"
)

var userPassword = regexp.MustCompile(`(://[^:/@]*:).*@`)

// Conceal returns a command in which each credential is a ${NAME} that stands for
// a decoy, and the credentials themselves, to be followed and masked.
func Conceal(command []string) ([]string, []Decoy) {
	out := slices.Clone(command)
	var secrets []Decoy
	for i, arg := range command {
		flag, value, joined := strings.Cut(arg, "=")
		if !joined || strings.Contains(flag, "/") {
			flag, value = "", arg
			if i > 0 && strings.HasPrefix(command[i-1], "-") && !strings.Contains(command[i-1], "=") && !strings.HasPrefix(arg, "-") {
				flag = command[i-1]
			}
		}
		d := Decoy{Class: Secret, Name: strings.ToUpper(strings.Join(words.Of(flag), "_")), Value: value, Token: value, Services: ServicesOf(flag), Given: true}
		if password := urlPassword(value); password != "" {
			d.Name, d.Token = "URL_PASSWORD", password
			out[i] = userPassword.ReplaceAllString(arg, "$1$${URL_PASSWORD}@")
		} else if Classify(d.Name) == Secret && value != "" && !strings.HasPrefix(value, "${") {
			out[i] = strings.TrimSuffix(arg, value) + "${" + d.Name + "}"
		} else {
			continue
		}
		secrets = append(secrets, d)
	}
	return out, secrets
}
