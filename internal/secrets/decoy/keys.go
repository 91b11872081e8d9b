package decoy

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// lineBreak matches what parts the lines of a PEM body, in a file of its own or inside a string.
var lineBreak = regexp.MustCompile(`(?:\s|\\+[rn])+`)

// keyLike makes the body of a new private key of the same kind, laid out as the given one is.
func keyLike(pemType, body string) string {
	const lineLength = 64
	original, _ := base64.StdEncoding.DecodeString(lineBreak.ReplaceAllString(body, "")) // It then has no kind to keep.
	separator := lineBreak.FindString(body)
	var out strings.Builder
	for line := range slices.Chunk([]byte(base64.StdEncoding.EncodeToString(newKey(pemType, original))), lineLength) {
		out.WriteString(separator + string(line))
	}
	return out.String() + separator
}

// rsaKey is made once, since that takes a while. None of these generators can fail.
var rsaKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, _ := rsa.GenerateKey(rand.Reader, 2048)
	return key
})

func newKey(pemType string, original []byte) (der []byte) {
	newEC := func(curve elliptic.Curve) *ecdsa.PrivateKey {
		key, _ := ecdsa.GenerateKey(curve, rand.Reader)
		return key
	}
	switch pemType {
	case "RSA PRIVATE KEY":
		der = x509.MarshalPKCS1PrivateKey(rsaKey())
	case "EC PRIVATE KEY":
		der, _ = x509.MarshalECPrivateKey(newEC(elliptic.P256()))
	case "PRIVATE KEY":
		key, _ := x509.ParsePKCS8PrivateKey(original)
		switch parsed := key.(type) {
		case *ecdsa.PrivateKey:
			key = newEC(parsed.Curve)
		case ed25519.PrivateKey:
			_, key, _ = ed25519.GenerateKey(rand.Reader)
		default:
			key = rsaKey()
		}
		der, _ = x509.MarshalPKCS8PrivateKey(key)
	default:
		der = []byte(token(384))
	}
	return der
}
