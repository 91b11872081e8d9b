package provenance

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
)

const (
	base62Alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	hexAlphabet    = "0123456789abcdef"
)

func random(r *rand.Rand, alphabet string, n int) string {
	b := make([]byte, n)
	for i := range b {
		b[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(b)
}

// randomTokens returns tokens of 16 to 64 characters, one in four of them hex.
func randomTokens(r *rand.Rand, n int) []string {
	tokens := make([]string, n)
	for i := range tokens {
		alphabet := base62Alphabet
		if i%4 == 3 {
			alphabet = hexAlphabet
		}
		tokens[i] = random(r, alphabet, 16+r.IntN(49))
	}
	return tokens
}

// transform is one way to disguise a value, written without the package's own code.
type transform struct {
	name, step string
	apply      func(string) string
}

func eachByte(format, separator string) func(string) string {
	return func(s string) string {
		parts := make([]string, len(s))
		for i := range len(s) {
			parts[i] = fmt.Sprintf(format, s[i])
		}
		return strings.Join(parts, separator)
	}
}

func mapBytes(f func(byte) byte) func(string) string {
	return func(s string) string {
		b := []byte(s)
		for i := range b {
			b[i] = f(b[i])
		}
		return string(b)
	}
}

func chunked(size int, separator string) func(string) string {
	return func(s string) string {
		return string(bytes.Join(slices.Collect(slices.Chunk([]byte(s), size)), []byte(separator)))
	}
}

func encoded(encode func([]byte) string, prefix string) func(string) string {
	return func(s string) string { return encode([]byte(prefix + s)) }
}

func compressed[W io.WriteCloser](open func(io.Writer) W) func(string) string {
	return func(s string) string {
		var b strings.Builder
		w := open(&b)
		_, _ = io.WriteString(w, s)
		_ = w.Close()
		return b.String()
	}
}

var (
	toBase64 = encoded(base64.StdEncoding.EncodeToString, "")
	toHex    = encoded(hex.EncodeToString, "")
	toGzip   = compressed(gzip.NewWriter)
	toXOR    = mapBytes(func(c byte) byte { return c ^ 0xa7 })
)

func toReversed(s string) string {
	b := []byte(s)
	slices.Reverse(b)
	return string(b)
}

var transforms = []transform{
	{"base64", "base64", toBase64},
	{"base64 after one byte", "base64", encoded(base64.StdEncoding.EncodeToString, ":")},
	{"base64url after two bytes", "base64", encoded(base64.RawURLEncoding.EncodeToString, "u:")},
	{"base32", "base32", encoded(base32.StdEncoding.EncodeToString, "")},
	{"hex", "hex", toHex},
	{"upper-case hex", "hex", eachByte("%02X", "")},
	{"url", "url", eachByte("%%%02X", "")},
	{"json", "json", eachByte(`\u%04x`, "")},
	{"html decimal", "html", eachByte("&#%d;", "")},
	{"html hex", "html", eachByte("&#x%x;", "")},
	{"decimal", "decimal", eachByte("%d", ", ")},
	{"utf-16le", "utf-16", func(s string) string { return chunked(1, "\x00")(s) + "\x00" }},
	{"utf-16be", "utf-16", func(s string) string { return "\x00" + chunked(1, "\x00")(s) }},
	{"upper case", "case", mapBytes(func(c byte) byte {
		if 'a' <= c && c <= 'z' {
			c -= 'a' - 'A'
		}
		return c
	})},
	{"reversed", "reversed", toReversed},
	{"rot13", "rot13", mapBytes(func(c byte) byte {
		switch lower := c | 0x20; {
		case 'a' <= lower && lower <= 'm':
			c += 13
		case 'n' <= lower && lower <= 'z':
			c -= 13
		}
		return c
	})},
	{"dots", "separators", chunked(1, ".")},
	{"groups of four", "separators", chunked(4, " ")},
	{"gzip", "gzip", toGzip},
	{"zlib", "zlib", compressed(zlib.NewWriter)},
	{"xor", "xor", toXOR},
}
