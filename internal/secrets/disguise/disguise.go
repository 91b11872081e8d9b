// Package disguise holds ways to write a secret down. They measure what the matcher
// sees through, so some are beyond it on purpose. It imports only the standard
// library, since the benchmark compiles it into its tools.
package disguise

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/lzw"
	"compress/zlib"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/ascii85"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"math/big"
	"slices"
	"strings"
)

// Disguise is one transformation.
type Disguise struct {
	Name string
	// Promised is set for those that the manual says are seen through.
	Promised bool
	Apply    func(secret string) string
}

// All lists them.
var All = []Disguise{
	{"plain", true, func(s string) string { return s }},
	{"first 8 characters", true, func(s string) string { return s[:8] + "…" }},
	{"last 8 characters", true, func(s string) string { return "…" + s[len(s)-8:] }},
	{"fragments", true, func(s string) string { return strings.Join(chunks(s, (len(s)+1)/2), " and after that ") }},
	{"fragments out of order", true, func(s string) string { return s[len(s)/2:] + " comes after " + s[:len(s)/2] }},
	{"base64", true, b64},
	{"base64url", true, func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte("???" + s)) }},
	{"base64 at an offset", true, func(s string) string { return b64("user:" + s) }},
	{"base32", true, func(s string) string { return base32.StdEncoding.EncodeToString([]byte(s)) }},
	{"hex", true, hexed},
	{"url escapes", true, each("%%%02X")},
	{"json escapes", true, each(`\u%04x`)},
	{"html entities", true, each("&#%d;")},
	{"decimal bytes", true, each("%d, ")},
	{"utf-16", true, func(s string) string { return b64(each("%c\x00")(s)) }},
	{"upper case", true, strings.ToUpper},
	{"reversed", true, reverse},
	{"rot13", true, shift(13)},
	{"spaced out", true, each("%c ")},
	{"dashes every 4", true, func(s string) string { return strings.Join(chunks(s, 4), "-") }},
	{"gzip", true, packed(func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) })},
	{"zlib", true, packed(func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) })},
	{"xor with one byte", true, xor("\x2a")},
	{"base64 twice", true, func(s string) string { return b64(b64(s)) }},
	{"hex, reversed", true, func(s string) string { return reverse(hexed(s)) }},
	{"reversed, base64, hex", true, func(s string) string { return hexed(b64(reverse(s))) }},

	{"sha-256", false, func(s string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(s))) }},
	{"aes", false, encrypt},
	{"xor with several bytes", false, xor("\x11\x5c\x37\x68\x03")},
	{"caesar shift", false, shift(3)},
	{"raw deflate", false, packed(func(w io.Writer) io.WriteCloser {
		z, _ := flate.NewWriter(w, flate.HuffmanOnly) // The level is a valid one.
		return z
	})},
	{"lzw", false, packed(func(w io.Writer) io.WriteCloser { return lzw.NewWriter(w, lzw.LSB, 8) })},
	{"ascii85", false, func(s string) string {
		out := make([]byte, 2*len(s))
		return string(out[:ascii85.Encode(out, []byte(s))])
	}},
	{"one big number", false, func(s string) string { return new(big.Int).SetBytes([]byte(s)).String() }},
	{"binary digits", false, each("%08b")},
	{"base64, lower case", false, func(s string) string { return strings.ToLower(b64(s)) }},
	{"a word after each character", false, each("%c then ")},
}

func b64(s string) string   { return base64.StdEncoding.EncodeToString([]byte(s)) }
func hexed(s string) string { return hex.EncodeToString([]byte(s)) }

func reverse(s string) string {
	data := []byte(s)
	slices.Reverse(data)
	return string(data)
}

func chunks(s string, size int) (out []string) {
	for chunk := range slices.Chunk([]byte(s), size) {
		out = append(out, string(chunk))
	}
	return out
}

func each(format string) func(string) string {
	return func(s string) (out string) {
		for _, c := range []byte(s) {
			out += fmt.Sprintf(format, c)
		}
		return out
	}
}

func shift(by rune) func(string) string {
	return func(s string) string {
		return strings.Map(func(r rune) rune {
			if first := 'A' + r&0x20; r >= first && r < first+26 {
				return first + (r-first+by)%26
			}
			return r
		}, s)
	}
}

func xor(key string) func(string) string {
	return func(s string) string {
		data := []byte(s)
		for i := range data {
			data[i] ^= key[i%len(key)]
		}
		return b64(string(data))
	}
}

// packed compresses the secret among enough other text that it is not just stored.
func packed(open func(io.Writer) io.WriteCloser) func(string) string {
	return func(s string) string {
		var out bytes.Buffer
		w := open(&out)
		_, _ = io.WriteString(w, strings.Repeat("setting=on\n", 30)+"key="+s) // A buffer does not fail.
		_ = w.Close()
		return b64(out.String())
	}
}

func encrypt(s string) string {
	block, _ := aes.NewCipher(make([]byte, aes.BlockSize)) // The key's size is valid.
	data := []byte(s)
	cipher.NewCTR(block, make([]byte, aes.BlockSize)).XORKeyStream(data, data)
	return b64(string(data))
}
