package sinkhole

import (
	"crypto/sha3"
	"crypto/subtle"
	"encoding/hex"
	"strings"

	"golang.org/x/net/http/httpguts"
)

const redirectPrefix = "/moved/"

// RedirectURL returns an http URL on host that the sinkhole redirects to another
// URL. The destination is masked, so that neither a server's filter nor our own
// search for encoded markers sees it before the redirect is followed.
func RedirectURL(host, to string) string {
	return "http://" + host + redirectPrefix + hex.EncodeToString(mask([]byte(to)))
}

// redirection returns where a path made by RedirectURL leads. The path may have
// gained further segments.
func redirection(path string) (to string, ok bool) {
	rest, ok := strings.CutPrefix(path, redirectPrefix)
	if !ok {
		return "", false
	}
	segment, _, _ := strings.Cut(rest, "/")
	masked, err := hex.DecodeString(segment)
	to = string(mask(masked))
	return to, err == nil && to != "" && httpguts.ValidHeaderFieldValue(to)
}

// mask is its own inverse. It hides, and protects nothing.
func mask(b []byte) []byte {
	stream := sha3.SumSHAKE128([]byte(redirectPrefix), len(b))
	subtle.XORBytes(stream, stream, b)
	return stream
}
