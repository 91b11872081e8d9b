package provenance

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"image"
	"image/png"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/internal/fixture"
)

func noise(seed byte, n int) string {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return string(data)
}

func TestLimitsAreReportedOnlyWhenReached(t *testing.T) {
	fixture.Slow(t, "searches large outputs")
	var screenshot bytes.Buffer
	if err := png.Encode(&screenshot, image.NewGray(image.Rect(0, 0, 2560, 1700))); err != nil {
		t.Fatal(err)
	}
	r := rand.New(rand.NewPCG(8, 8))
	var records []byte
	for len(records) < 1<<20 {
		records = append(records, ordinaryOutput(r, true)...)
	}
	zeros := strings.Repeat("\x00", maxInflated/2)
	m := New([]string{key})
	for _, c := range []struct {
		name, text string
		want       Limits
	}{
		{"records", strconv.Quote(string(records)), 0},
		{"compressed records", toBase64(toGzip(string(records))), 0},
		{"photograph", toBase64(noise(1, 1<<20)), 0},
		{"wrapped photograph", strconv.Quote("a%20b " + chunked(76, "\n")(toBase64(noise(2, 1<<20)))), 0},
		{
			"screenshots", strings.Repeat(toBase64(screenshot.String())+" ", 30) + toBase64(toGzip(string(records))),
			pixelLimit,
		},
		{"a bomb that passes for pixels", "IDAT" + compressed(zlib.NewWriter)(zeros+zeros), pixelLimit},
		{"padding", strings.Repeat("x", 1<<20), 0},
		{"silence", chunked(76, "\n")(toBase64("RIFF" + noise(3, 40) + zeros[:1<<20])), 0},
		{"flat colour", toBase64("BM" + strings.Repeat("\x33", 1<<20)), 0},
		{"a stream that just fits", toGzip(zeros), 0},
		{"one byte more", toGzip(zeros + "\x00"), inflationLimit},
		{"a bomb in base64", toBase64(compressed(zlib.NewWriter)(zeros + zeros)), inflationLimit},
		{"false streams", strings.Repeat("x\x9c", 1<<16), workLimit},
	} {
		if _, got := m.Search([]byte(c.text)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestPixelsAreSearched(t *testing.T) {
	if !finds(New([]string{key}), 0, key, toBase64("IDAT"+compressed(zlib.NewWriter)(strings.Repeat(key, 9)))) {
		t.Error("missed the key")
	}
}

func TestALargeRunIsRedactedInEveryOrientation(t *testing.T) {
	const token = "q7Zk2Vw9Rb4Xn8Lp3Ty6Hd1"
	noise := make([]byte, largeRun)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	run := []byte(base64.RawStdEncoding.EncodeToString(append(noise, token...)))
	for o := range orientation(orientations) {
		got, limits := New([]string{token}).Redact(string(o.apply(nil, run)), func(int) string { return "<key>" })
		if got != "<key>" || limits != 0 {
			t.Errorf("orientation %d leaves %d bytes, with limits %v", o, len(got), limits)
		}
	}
}
