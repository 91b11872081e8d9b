package speed

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/secrets/provenance"
	"github.com/mcpscan/mcpscan/rules"
)

// provenance times one core's search for 1,000 secrets in replies of 256 KiB.
func (r *run) provenance(context.Context) error {
	const size, target = 256 << 10, 100
	random := rand.NewChaCha8([32]byte{1})
	noise := func(n int) []byte {
		data := make([]byte, n)
		_, _ = random.Read(data) // It is documented never to fail.
		return data
	}
	secrets := make([]string, 1000)
	for i := range secrets {
		secrets[i] = base64.RawURLEncoding.EncodeToString(noise(30))
	}
	matcher := provenance.New(secrets)

	var page bytes.Buffer
	err := report.WriteRulesPage(&page)
	var records []byte
	for i := 0; len(records) < size && err == nil; i++ {
		rule := rules.All()[i%len(rules.All())]
		var record []byte
		record, err = json.Marshal(map[string]any{
			"id":      fmt.Sprintf("%x-%x-%x-%x-%x", noise(4), noise(2), noise(2), noise(2), noise(6)),
			"number":  i,
			"name":    rule.ID,
			"body":    rule.Fix,
			"updated": "2030-01-31T12:00:00Z",
		})
		records = append(records, record...)
	}
	if err != nil {
		return err
	}
	for _, c := range []struct {
		kind string
		data []byte
	}{
		{"prose with code", bytes.Repeat(page.Bytes(), size/page.Len()+1)},
		{"JSON with ids", records},
		{"base64 of random bytes", []byte(base64.StdEncoding.EncodeToString(noise(size)))},
	} {
		r.Progress("provenance in " + c.kind)
		data := append(c.data[:size:size], " "+secrets[0]...)
		var times []time.Duration
		for range 15 {
			began := time.Now()
			if len(matcher.Find(data)) != 1 {
				return errors.New("the one planted secret was not what was found")
			}
			times = append(times, time.Since(began))
		}
		rate := float64(len(data)) / 1e6 / median(times).Seconds()
		r.row("1,000 secrets in 256 KiB", c.kind, median(times))
		r.Figure("provenance in "+c.kind, "%.0f MB/s; target at least %d: %s", rate, target, verdict(rate >= target))
	}
	return nil
}
