package decoy

import (
	"net/url"
	"slices"

	"github.com/mcpscan/mcpscan/internal/secrets"
)

// Conceal returns a command in which each credential is a ${NAME} that stands for
// a decoy, and the credentials themselves, to be followed and masked.
func Conceal(command []string) ([]string, []Decoy) {
	out := slices.Clone(command)
	var found []Decoy
	for i, arg := range command {
		standIn := func(name, value string) string {
			d := Decoy{Class: Secret, Name: name, Value: value, Token: value, Services: ServicesOf(name)}
			d.Given, d.InCommand = true, true
			if decoded, err := url.PathUnescape(value); err == nil && name == secrets.URLPassword {
				d.Value, d.Token = arg, decoded
			}
			found = append(found, d)
			return "${" + name + "}"
		}
		out[i] = secrets.ReplaceInArgument(command, i, standIn)
	}
	return out, found
}
