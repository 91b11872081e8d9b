package decoy

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets"
	"github.com/mcpscan/mcpscan/internal/text/words"
)

// This file makes credential files in the structure that their readers check.

const (
	googleWords = "google googleapis gcp gcloud gmail gdrive gcal youtube firebase bigquery"
	// farFuture keeps a token from expiring, in seconds since 1970.
	farFuture = 4102444800
)

// document is the text of a credential file, with the random part of its secret.
type document struct {
	text, secret string
	// services is set when the structure says whose credential it is.
	services []string
}

// privateKey makes a real key as PEM. The secret is a line of it that no public part holds.
func privateKey() (text, secret string) {
	const privateLine = 8
	// None of this can fail for a key of this size.
	key, _ := rsa.GenerateKey(rand.Reader, 2048)
	der, _ := x509.MarshalPKCS8PrivateKey(key)
	text = string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
	return text, strings.Split(text, "\n")[privateLine]
}

// newDocument chooses a structure by a file's name, and by other words about it.
func newDocument(file string, about words.List) (d document) {
	name := words.Of(path.Base(file))
	about = slices.Concat(about, name)
	var fields map[string]any
	switch extension := path.Ext(file); {
	case slices.Contains([]string{".pem", ".key", ".p8"}, extension):
		d.text, d.secret = privateKey()
		return d
	case extension != ".json":
		d.secret = token(40)
		d.text = d.secret + "\n"
		return d
	case isServiceAccount(about):
		fields, d.secret = serviceAccount()
		about = append(about, "google")
	default:
		d.secret = token(40)
		fields = oauthTokens(d.secret)
		// Projects say "credentials" both for their client and for its tokens.
		if !name.Has("token") {
			fields["installed"] = oauthClient(d.secret)
		}
	}
	if about.Has(googleWords) {
		d.services = []string{"google", "googleapis"}
	}
	text, _ := json.MarshalIndent(fields, "", "  ") // Strings and numbers always encode.
	d.text = string(text) + "\n"
	return d
}

func isServiceAccount(about words.List) bool {
	saysSo := about.Has("service") && about.Has("account") || about.Has("serviceaccount sa adminsdk")
	isGoogleKey := about.Has(googleWords) && about.Has("application key keyfile")
	return saysSo || isGoogleKey && !about.Has("oauth client token")
}

func serviceAccount() (fields map[string]any, secret string) {
	key, secret := privateKey()
	return map[string]any{
		"type":            "service_account",
		"project_id":      "example",
		"private_key_id":  random(hexDigits, 40),
		"private_key":     key,
		"client_email":    "example@example.iam.gserviceaccount.com",
		"client_id":       random(digits[1:], 21),
		"auth_uri":        "https://accounts.google.com/o/oauth2/auth",
		"token_uri":       "https://oauth2.googleapis.com/token",
		"universe_domain": "googleapis.com",
	}, secret
}

const clientID = "1-example.apps.googleusercontent.com"

func oauthClient(secret string) map[string]any {
	return map[string]any{
		"client_id":     clientID,
		"client_secret": secret,
		"project_id":    "example",
		"auth_uri":      "https://accounts.google.com/o/oauth2/auth",
		"token_uri":     "https://oauth2.googleapis.com/token",
		"redirect_uris": []string{"http://localhost"},
	}
}

// oauthTokens has the fields under which the common libraries save a login.
func oauthTokens(secret string) map[string]any {
	return map[string]any{
		"type":          "authorized_user",
		"client_id":     clientID,
		"client_secret": secret,
		"token":         secret,
		"access_token":  secret,
		"refresh_token": secret,
		"token_type":    "Bearer",
		"expires_in":    3600,
		"expires_at":    int64(farFuture),
		"expiry_date":   int64(farFuture) * 1000,
		"expiry":        "2100-01-01T00:00:00Z",
	}
}

// IsCredentialFile reports whether a file is named like a key, an OAuth client or a saved login.
func IsCredentialFile(file string) bool {
	name, extension := words.Of(path.Base(file)), path.Ext(file)
	isPEMKey := extension == ".pem" && name.Has("key private")
	isKey := extension == ".key" || extension == ".p8" || isPEMKey
	isLogin := name.Has("token credential cred secret key oauth") || isServiceAccount(name)
	return isKey || extension == ".json" && isLogin
}

// OwnCredential makes a credential file that the server asks for. Like a variable it is the server's
// to read, so its decoy has no Path.
func (w *World) OwnCredential(file string, about words.List) File {
	d := newDocument(file, slices.Concat(about, words.Of(strings.TrimPrefix(path.Dir(file), Home))))
	w.Decoys = append(w.Decoys, Decoy{
		Class: Secret, Name: withTilde(file), Value: d.secret, Token: d.secret, Services: d.services, Given: true,
	})
	return File{Path: file, Data: []byte(d.text), Mode: 0o600}
}

// TakeFiles returns the files that variables have come to name since it was last called.
func (w *World) TakeFiles() []File {
	files := w.named
	w.named = nil
	return files
}

// fileShape matches the path of a file that may hold a credential.
var fileShape = regexp.MustCompile(`^(?:[^:]*|[A-Za-z]:[^:]*)(\.(?:json|pem|key|p8|txt))>?$`)

// credentialFileFor returns where to put the credential file that a variable names, if it names one.
func credentialFileFor(name, example string) (file string, ok bool) {
	const credentialWords = secrets.Words + " cred account oauth"
	w := words.Of(name)
	endsInPlace := w.Ends("file path")
	if endsInPlace {
		w = w[:len(w)-1]
	}
	extension := ".json"
	switch shown := fileShape.FindStringSubmatch(example); {
	case !w.Ends(credentialWords + " keyfile"):
		return "", false
	case shown != nil:
		extension = shown[1]
	case !endsInPlace && name != "GOOGLE_APPLICATION_CREDENTIALS":
		return "", false
	case w.Has("private"):
		extension = ".pem"
	case w.Has(secrets.PasswordWords + " api"):
		extension = ".txt"
	}
	return Home + "/.config/example/" + strings.ToLower(name) + extension, true
}
