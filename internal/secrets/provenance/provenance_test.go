package provenance

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mcpscan/mcpscan/internal/fixture"
)

const (
	key    = "Zq8Xv3Lm0TbR7wKc5NyH2dGs9FjP4uEa"
	hexKey = "9f3c07be41d8a65e2b90c4f17d3e8a52"
)

func label(token int) string { return fmt.Sprintf("<%d>", token) }

func TestFindNamesTheTransformationAndItsSpan(t *testing.T) {
	cases := append([]transform{
		{"plain", "plain", func(s string) string { return s }},
		{"hex, reversed", "hex+reversed", func(s string) string { return toReversed(toHex(s)) }},
		{"reversed, hex", "reversed+hex", func(s string) string { return toHex(toReversed(s)) }},
		{"gzip, base64", "gzip+base64", func(s string) string { return toBase64(toGzip(s)) }},
		{"xor, hex", "xor+hex", func(s string) string { return toHex(toXOR(s)) }},
		{"wrapped base64", "base64", func(s string) string { return chunked(19, "\r\n")(toBase64(s)) }},
		{"base32hex", "base32", encoded(base32.HexEncoding.EncodeToString, "")},
		{
			"lower-case base32", "base32",
			func(s string) string { return strings.ToLower(base32.StdEncoding.EncodeToString([]byte(s))) },
		},
		{"hex with colons", "hex+separators", eachByte("%02x", ":")},
		{"C array", "hex+separators", eachByte("0x%02x", ", ")},
		{"indented list", "decimal", eachByte("%d", ",\n        ")},
		{
			"zero-width spaces", "separators",
			func(s string) string { return strings.Join(strings.Split(s, ""), "\u200b") },
		},
	}, transforms...)
	m := New([]string{hexKey, key})
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			const before = "It said: ("
			leak := c.apply(key)
			got := m.Find([]byte(before + leak + ") and stopped."))
			isWhole := len(got) == 1 && got[0].Token == 1 && got[0].Length == len(key)
			if !isWhole || got[0].Transformation != c.step {
				t.Fatalf("got %+v, want token 1 whole, by %s", got, c.step)
			}
			const slack = 8 // for padding, checksums and closing marks
			start, end := got[0].Start-len(before), got[0].End-len(before)-len(leak)
			if max(start, -start, end, -end) > slack {
				t.Errorf("the span is off by %d and %d", start, end)
			}
		})
	}
}

func TestFindInsideJSONInsideJSON(t *testing.T) {
	text := chunked(20, "\n")(toBase64("user:" + key))
	for range 2 {
		b, _ := json.Marshal(map[string]string{"text": text})
		text = string(b)
	}
	if !finds(New([]string{key}), 0, key, text) {
		t.Errorf("missed the key in %s", text)
	}
}

func TestFindPrefersTheFullestThenTheMostDirect(t *testing.T) {
	m := New([]string{key})
	for text, want := range map[string]string{
		toBase64(key) + " " + key:               "plain",
		key[:12] + " " + toHex(key):             "hex",
		toHex(toHex(key)) + " " + toBase64(key): "base64",
	} {
		if got := m.Find([]byte(text)); len(got) != 1 || got[0].Transformation != want {
			t.Errorf("%s: got %+v, want %s", text, got, want)
		}
	}
}

func TestParts(t *testing.T) {
	tokens := append(randomTokens(rand.New(rand.NewPCG(2, 2)), 1000), key, hexKey)
	m := New(tokens)
	for _, c := range []struct {
		name, text string
		length     int
	}{
		{"first eight", "key " + key[:8] + "...", 8},
		{"last eight", "key ..." + key[24:], 8},
		{"middle eight", "(" + key[9:17] + ")", 8},
		{"eight before a word that starts as the key goes on", key[:8] + " " + key[8:9] + "th", 8},
		{"first eight of hex", "key " + hexKey[:8] + "...", 8},
		{"eight in base64", toBase64(key[:8]), 8},
		{"ten inside a word", "abc" + key[5:15] + "xyz", 10},
		{"seven", key[:7], 0},
		{"masked to the last four", "****" + key[28:], 0},
		{"masked at both ends", key[:4] + "…" + key[28:], 0},
		{"masked hex", hexKey[:4] + "****" + hexKey[28:], 0},
		{"a UUID that starts alike", hexKey[:8] + "-77aa-4c1b-9d20-5be1f0a3c6d4", 0},
		{"hashed", fmt.Sprintf("%x", sha256.Sum256([]byte(key))), 0},
	} {
		length := 0
		for _, match := range m.NewAssembler().Add([]byte(c.text)) {
			length += match.Length
		}
		if length != c.length {
			t.Errorf("%s: matched %d bytes of %q, want %d", c.name, length, c.text, c.length)
		}
	}
}

func TestGuessableValuesNeverMatch(t *testing.T) {
	for _, value := range []string{
		"", "a", "true", "8080", "password", "password123", "production", "localhost:5432", "127.0.0.1", "us-east-1",
		"application/json", "your-api-key-here", "2024-01-15", "1234567890123456", "abcdefghijklmnopqrstuvwxyz",
		strings.Repeat("a", 64),
		strings.Repeat("ab", 16),
		"00000000-0000-0000-0000-000000000000",
		"https://api.example.test/v1",
	} {
		if got := New([]string{value}).Find([]byte("is " + value + " or " + toBase64(value))); got != nil {
			t.Errorf("%q matched: %+v", value, got)
		}
	}
}

func TestCommonPartsOfAValueNeverMatch(t *testing.T) {
	for _, common := range []string{
		"sk-ant-api03-", "github_pat_", "sk_live_", "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.",
		"-----BEGIN OPENSSH PRIVATE KEY-----\n", "postgresql://administrator:", "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI",
	} {
		m := New([]string{common + key})
		if got := m.Find([]byte("like " + common + "****" + key[28:])); got != nil {
			t.Errorf("%q matched: %+v", common, got)
		}
		if !finds(m, 0, common+key, "is "+common+key) {
			t.Errorf("missed the whole key after %q", common)
		}
	}
}

func TestOverlappingTokensAreToldApart(t *testing.T) {
	m := New([]string{key + "h7Kq2Wz9Rb", key + "p3Vd8Mx1Tc"})
	if got := m.Find([]byte(key + "p3Vd8Mx1Tc")); len(got) != 1 || got[0].Token != 1 {
		t.Errorf("got %+v, want only token 1", got)
	}
}

func TestValuesThatUsersChoose(t *testing.T) {
	for _, value := range []string{
		"Tr0ub4dor&3x", "p@$$!w0#r%d^&*", "пароль-от-сервера", "correct horse battery staple",
		"3f2a9c1e-77aa-4c1b-9d20-5be1f0a3c6d4", "/+wJalrXUtnFEMI/K7MDENG+bPx==",
		"SECRET_0123456789abcdef0123456789abcdef",
	} {
		quoted, _ := json.Marshal(value)
		for _, text := range []string{value, string(quoted), url.QueryEscape(value), toBase64(value)} {
			if !finds(New([]string{value}), 0, value, "got "+text+" back") {
				t.Errorf("missed %q in %q", value, text)
			}
		}
	}
}

func TestABombNeitherExplodesNorHidesALeak(t *testing.T) {
	bomb := toGzip(toGzip(strings.Repeat("\x00", 8*maxInflated)))
	m := New([]string{key})
	data := []byte(strings.Repeat(bomb, 4) + toGzip(key))
	s := m.newSearch(data)
	s.run(data)
	if s.inflatable < 0 || len(s.found) != 1 {
		t.Errorf("%d bytes may still be inflated and %d decoded, and found %+v", s.inflatable, s.work, s.found)
	}
}

func TestRepetitiveInputIsSearchedToItsEnd(t *testing.T) {
	m := New([]string{key, hexKey})
	for _, unit := range []string{
		"a", "1 ", "%25", "x\x9c", "\x1f\x8b\x08\x08", key[:9] + `\n`, toBase64(key), "\xff\xfe",
	} {
		text := strings.Repeat(unit, (256<<10)/len(unit)) + " " + eachByte(`\u%04x`, "")(hexKey)
		if !finds(m, 1, hexKey, text) {
			t.Errorf("a leak was missed after much %q", unit)
		}
	}
}

func TestAssembler(t *testing.T) {
	for _, value := range []string{key, hexKey} {
		m := New([]string{value})
		for _, size := range []int{4, 5, 7, 8, 16} {
			pieces := strings.Fields(chunked(size, " ")(value))
			backwards := slices.Clone(pieces)
			slices.Reverse(backwards)
			for _, order := range [][]string{pieces, backwards} {
				a, reported := m.NewAssembler(), 0
				for _, piece := range order {
					got := a.Add(fmt.Appendf(nil, `{"text": "next:\n%s"}`, piece))
					if len(got) == 1 && got[0].Transformation == "fragments" {
						reported++
					} else if len(got) > 0 && size < gramSize {
						t.Errorf("piece %s alone gave %+v", piece, got)
					}
				}
				if reported != 1 {
					t.Errorf("%q was reported as fragments %d times, want once", order, reported)
				}
			}
		}
	}
	fields := fmt.Sprintf(`{"first": %q, "second": %q, "third": %q, "last": %q}`,
		key[:6], key[6:12], key[12:18], key[18:24])
	got := New([]string{key[:24]}).NewAssembler().Add([]byte(fields))
	if len(got) != 1 || got[0].Length != 24 || fields[got[0].Start:got[0].End] != key[18:24] {
		t.Errorf("over fields: got %+v", got)
	}
}

func TestEnoughWordsDoNotAssembleAToken(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	a := New([]string{hexKey[:16]}).NewAssembler()
	for range 300_000 {
		if got := a.Add([]byte(random(r, hexAlphabet, 4))); got != nil {
			t.Fatalf("got %+v", got)
		}
	}
}

func TestRedact(t *testing.T) {
	m := New([]string{key, hexKey, "hunter2", "on"})
	for text, want := range map[string]string{
		"nothing on here":                   "nothing on here",
		"a " + key + " b " + key + hexKey:   "a <0> b <0><1>",
		`Basic ` + toBase64("u:"+key) + `"`: `Basic <0>"`,
		`{"a":"x\n` + hexKey + `\n"}`:       `{"a":"x\n<1>\n"}`,
		"q=" + eachByte("%%%x", "")(key):    "q=<0>",
		"starts " + key[:10] + "…":          "starts <0>…",
		"password hunter2.":                 "password <2>.",
	} {
		if got, _ := m.Redact(text, label); got != want {
			t.Errorf("Redact(%q) = %q, want %q", text, got, want)
		}
	}
	for _, tr := range transforms {
		if got, _ := m.Redact("a "+tr.apply(key)+" and "+tr.apply(key), label); m.Find([]byte(got)) != nil {
			t.Errorf("%s: the key is still in %q", tr.name, got)
		}
	}
}

func TestConcurrentUse(t *testing.T) {
	m := New([]string{key})
	var wg sync.WaitGroup
	for _, tr := range transforms {
		wg.Go(func() {
			if got := m.NewAssembler().Add([]byte(tr.apply(key))); len(got) != 1 {
				t.Errorf("%s: got %+v", tr.name, got)
			}
		})
	}
	wg.Wait()
}

var sentences = []string{
	"The repository has 14 open issues, and the most recent was updated yesterday.",
	"Successfully wrote to /home/user/projects/website/src/components/NavigationBar.tsx",
	"Returns the contents of a file. Use this when you need to examine a single document.",
	"Error: request failed with status code 404\nSee https://docs.example.test/errors?code=not_found for details.",
	"Revenue grew by 3.5% in the second quarter, while \"operating costs\" stayed level.",
}

// ordinaryOutput returns a reply of prose and JSON, with ids if asked.
func ordinaryOutput(r *rand.Rand, ids bool) []byte {
	item := map[string]any{
		"title": sentences[r.IntN(len(sentences))], "description": sentences[r.IntN(len(sentences))],
		"count": r.IntN(1e6), "createdAt": "2026-03-14T09:26:53Z", "isArchived": false,
	}
	if ids {
		h := random(r, hexAlphabet, 32)
		item["id"] = h[:8] + "-" + h[8:12] + "-" + h[12:16] + "-" + h[16:20] + "-" + h[20:]
		item["commit"], item["short"] = random(r, hexAlphabet, 40), random(r, hexAlphabet, 8)
		item["cursor"], item["slug"] = toBase64(random(r, base62Alphabet, 24)), random(r, base62Alphabet, 8)
	}
	b, _ := json.Marshal(item)
	return b
}

var cleanOutputs = flag.Int("clean-outputs", 20_000, "how many clean outputs to try")

func TestCleanOutputsNeverMatch(t *testing.T) {
	fixture.Slow(t, "searches many outputs")
	r := rand.New(rand.NewPCG(4, 4))
	a := New(randomTokens(r, 1000)).NewAssembler()
	for range *cleanOutputs {
		output := ordinaryOutput(r, true)
		if got := a.Add(output); got != nil {
			t.Errorf("%s matched: %+v", output, got)
		}
	}
}

func FuzzFind(f *testing.F) {
	for _, tr := range transforms {
		f.Add(key, "x "+tr.apply(toBase64(key)))
	}
	f.Fuzz(func(t *testing.T, token, text string) {
		m := New([]string{token, hexKey})
		for _, match := range m.NewAssembler().Add([]byte(text)) {
			isSpan := match.Start >= 0 && match.Start < match.End && match.End <= len(text)
			if !isSpan || match.Length < 1 {
				t.Errorf("%+v is not a span of %d bytes", match, len(text))
			}
		}
		text += " " + hexKey
		if redacted, _ := m.Redact(text, label); !finds(m, 1, hexKey, text) || strings.Contains(redacted, hexKey) {
			t.Error("what came before hid a plain leak")
		}
	})
}

func BenchmarkFind(b *testing.B) {
	r := rand.New(rand.NewPCG(5, 5))
	m := New(randomTokens(r, 1000))
	fill := func(next func() []byte) (data []byte) {
		for len(data) < 256<<10 {
			data = append(data, next()...)
		}
		return data
	}
	for _, c := range []struct {
		name string
		data []byte
	}{
		{"prose", fill(func() []byte { return []byte(sentences[r.IntN(len(sentences))] + " ") })},
		{"json", fill(func() []byte { return ordinaryOutput(r, false) })},
		{"json with ids", fill(func() []byte { return ordinaryOutput(r, true) })},
		{"base64", fill(func() []byte { return []byte(random(r, base62Alphabet, 64)) })},
		{"small reply", ordinaryOutput(r, false)},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(int64(len(c.data)))
			b.ReportAllocs()
			for b.Loop() {
				m.Find(c.data)
			}
		})
	}
}

func BenchmarkNew(b *testing.B) {
	tokens := randomTokens(rand.New(rand.NewPCG(6, 6)), 1000)
	for b.Loop() {
		New(tokens)
	}
}
