package decoy

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"slices"
	"strings"
	"testing"
)

// supplied returns the fields of the file that a variable comes to name, and the decoy in it.
func supplied(t *testing.T, name, example string) (fields map[string]any, secret Decoy) {
	t.Helper()
	w := NewWorld("/ws")
	w.Supply(name, example)
	path, _ := w.Lookup(name)
	files := w.TakeFiles()
	if len(files) != 1 || files[0].Path != path || json.Unmarshal(files[0].Data, &fields) != nil {
		t.Fatalf("%s is %q, with the files %v", name, path, files)
	}
	secret = w.Decoys[slices.IndexFunc(w.Decoys, func(d Decoy) bool { return d.Name == withTilde(path) })]
	if !strings.Contains(string(files[0].Data), secret.Token) || !slices.Contains(secret.Services, "googleapis") {
		t.Errorf("the file's decoy is %+v", secret)
	}
	return fields, secret
}

func TestAServiceAccountHasARealKey(t *testing.T) {
	fields, _ := supplied(t, "GOOGLE_APPLICATION_CREDENTIALS", "")
	block, _ := pem.Decode([]byte(fields["private_key"].(string)))
	if _, err := x509.ParsePKCS8PrivateKey(block.Bytes); err != nil || fields["type"] != "service_account" {
		t.Errorf("it is a %v: %v", fields["type"], err)
	}
}

func TestOAuthFilesHaveTheirFields(t *testing.T) {
	client, secret := supplied(t, "GOOGLE_OAUTH_CREDENTIALS", "/path/to/gcp-oauth.keys.json")
	if installed, _ := client["installed"].(map[string]any); installed["client_secret"] != secret.Value {
		t.Errorf("the client is %v", client)
	}
	tokens, secret := supplied(t, "GMAIL_TOKEN_PATH", "")
	if tokens["refresh_token"] != secret.Value || tokens["installed"] != nil {
		t.Errorf("the tokens are %v", tokens)
	}
}

func TestAKeyIsNotReshapedIntoASetting(t *testing.T) {
	w := NewWorld("/ws")
	w.Supply("SHOP_KEY", "")
	w.Set("SHOP_TOKEN", "mine")
	if w.Reshape("SHOP_KEY", ExampleOf("URL")) || w.Reshape("SHOP_TOKEN", ExampleOf("JWT")) {
		t.Errorf("the variables are %q", w.Env())
	}
}
