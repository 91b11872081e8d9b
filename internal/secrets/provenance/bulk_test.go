package provenance

import (
	"bytes"
	"compress/zlib"
	"encoding/base32"
	"encoding/base64"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestBulkLoopsAgreeWithPlainOnes(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 9))
	word, hexes := regexp.MustCompile(`[0-9A-Za-z]+`), regexp.MustCompile(`[0-9A-Fa-f\x00-\x1f]{11,}`)
	for i := range 2000 {
		alphabet := []string{
			noise(byte(i), 256), base62Alphabet + " ", hexAlphabet + "g\n\xe1", "amnzAMNZ09/:@[`{~\x7f",
		}[i%4]
		text := random(r, alphabet, r.IntN(200))
		data := []byte(text)
		var got [2][][]int
		for start, end := range words(data) {
			got[0] = append(got[0], []int{start, end})
		}
		for start, end := range stretches(data, &hexValues, 11) {
			got[1] = append(got[1], []int{start, end})
		}
		for k, pattern := range []*regexp.Regexp{word, hexes} {
			if want := pattern.FindAllIndex(data, -1); !slices.EqualFunc(got[k], want, slices.Equal) {
				t.Fatalf("%s in %q: got %v, want %v", pattern, text, got[k], want)
			}
		}
		turned := (backwards | rotated).apply(nil, data)
		if string(turned) != toReversed(mapBytes(func(c byte) byte { return rot13[c] })(text)) {
			t.Fatalf("%q turned into %q", text, turned)
		}
		if got := nextBinary(data, 0); got != slices.IndexFunc(append(data, 1), isBinary) {
			t.Fatalf("%q: binary at %d", text, got)
		}
		wrapped := []byte(chunked(1+r.IntN(30), "\n")("AAA" + base64.RawStdEncoding.EncodeToString(data)))
		packed := resize(new([]byte), len(wrapped)+8)
		out := resize(new([]byte), (pack(packed, wrapped, &base64Values, 6)-18)/8)
		shift(out, packed, 18)
		if !bytes.Equal(out, data) {
			t.Fatalf("%q decoded to %q, want %q", wrapped, out, text)
		}
	}
}

func TestEightCharactersAreFoundAtEveryOffset(t *testing.T) {
	m := New([]string{key})
	for offset := range 2 * gramStride {
		for at := 0; at+gramSize <= len(key); at++ {
			if text := strings.Repeat("i ", offset) + key[at:at+gramSize]; len(m.Find([]byte(text))) != 1 {
				t.Errorf("missed %q", text)
			}
		}
	}
}

func TestLeaksInsideLongData(t *testing.T) {
	m, long := New([]string{key}), noise(3, 60_000)
	prose := strings.Repeat(sentences[0]+`\n`, 1000)
	for name, text := range map[string]string{
		"reversed base64 of noise": toReversed(toBase64(long + chunked(1, "\xff")(key) + long)),
		"xor in noise":             toBase64(long + toXOR(key) + long),
		"zlib under xor":           toBase64(toXOR(compressed(zlib.NewWriter)(long + key))),
		"base32 inside base64":     toBase64(long) + base32.StdEncoding.EncodeToString([]byte(key)) + toBase64(long),
		"after a repetition":       toBase64(strings.Repeat("abc", 9000) + key),
		"compressed after zeros":   toBase64(toBase64(toGzip(strings.Repeat("\x00", 2<<20) + key))),
		"reversed url escapes":     prose + " " + toReversed(eachByte("%%%02X", "")(key)) + " " + prose,
	} {
		if !finds(m, 0, key, text) {
			t.Errorf("missed %s", name)
		}
	}
}
