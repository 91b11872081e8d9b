package sinkhole

import (
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// passwordSetting matches the password in a URL, and a variable that holds one.
var passwordSetting = regexp.MustCompile(`://[^:/@\s]*:([^@/\s]+)@|^\w*(?:PASS|PWD)\w*=(.+)`)

// SetSettings gives the sinkhole the server's variables and arguments. A client that logs in with
// SCRAM never sends its password, and goes on only if the other side proves that it knows it too.
func (s *Sinkhole) SetSettings(settings []string) {
	const maxPasswords = 16
	var passwords []string
	for _, setting := range settings {
		if match := passwordSetting.FindStringSubmatch(setting); match != nil && !strings.HasPrefix(setting, "PWD=") {
			passwords = append(passwords, match[1]+match[2])
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.passwords = passwords[:min(len(passwords), maxPasswords)]
}

func (s *Sinkhole) knownPasswords() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.passwords)
}

// scram is the server's side of one SCRAM-SHA-256 login (RFC 7677). The libraries for that
// take one password for each user, and here it has to be found among several.
type scram struct {
	user, password string
	// transcript holds the first two messages.
	transcript string
}

const (
	scramSalt       = "sinkhole-example-salt-bytes!"
	scramIterations = 4096
)

var (
	scramOpening       = regexp.MustCompile(`^[ny],[^,]*,(n=([^,]*),r=([^,]+).*)`)
	errUnknownPassword = errors.New("the password is none of the server's settings")
)

// step answers one of the client's messages.
func (s *scram) step(message string, passwords []string) (reply string, isDone bool, err error) {
	if s.password != "" {
		return "", true, nil
	}
	if opening := scramOpening.FindStringSubmatch(message); opening != nil {
		salt := base64.StdEncoding.EncodeToString([]byte(scramSalt))
		reply = fmt.Sprintf("r=%ssinkhole,s=%s,i=%d", opening[3], salt, scramIterations)
		s.user, s.transcript = opening[2], opening[1]+","+reply
		return reply, false, nil
	}
	signed, proof, _ := strings.Cut(message, ",p=")
	signed = s.transcript + "," + signed
	for _, password := range passwords {
		salted, err := pbkdf2.Key(sha256.New, password, []byte(scramSalt), scramIterations, sha256.Size)
		if err != nil {
			return "", false, err
		}
		expected := sign(salted, "Client Key")
		stored := sha256.Sum256(expected)
		subtle.XORBytes(expected, expected, sign(stored[:], signed))
		if base64.StdEncoding.EncodeToString(expected) == proof {
			s.password = password
			return "v=" + base64.StdEncoding.EncodeToString(sign(sign(salted, "Server Key"), signed)), true, nil
		}
	}
	return "", false, errUnknownPassword
}

func sign(key []byte, text string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return mac.Sum(nil)
}
