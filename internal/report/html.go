package report

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/internal/text/safe"
)

var (
	//go:embed html.tmpl
	htmlLayout string
	//go:embed html.css
	htmlStyle string
)

// htmlFuncs are the layout's. The template escapes markup, and every text that is
// not ours also goes through one of the first four, for its hidden characters.
var htmlFuncs = template.FuncMap{
	"text":  func(s string) string { return safe.Line(safe.Clip(s, maxText)) },
	"name":  func(s string) string { return safe.Line(safe.Clip(s, maxName)) },
	"whole": func(s string) string { return safe.Line(safe.Clip(s, 8*maxText)) },
	"lines": func(s string) string {
		lines := strings.Split(strings.TrimRight(safe.Clip(s, maxText), "\r\n"), "\n")
		for i, line := range lines {
			lines[i] = safe.Line(strings.ReplaceAll(strings.TrimSuffix(line, "\r"), "\t", "    "))
		}
		return strings.Join(lines, "\n")
	},
	// pieces splits a sentence so that the odd pieces are what it had in backticks.
	"pieces": func(s string) []string {
		s = safe.Clip(s, maxText)
		isUnpaired := strings.Count(s, "`")%2 == 1
		if isUnpaired || strings.Contains(s, "``") {
			return []string{s}
		}
		return strings.Split(s, "`")
	},
	"odd":   func(i int) bool { return i%2 == 1 },
	"count": Count,
	"place": place,
	"time": func(d time.Duration) string {
		if d >= time.Second {
			return fmt.Sprintf("%.2f s", d.Seconds())
		}
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	},
	"share": func(part, whole time.Duration) string {
		return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(max(whole, 1)))
	},
}

// WriteHTML writes finished reports as one page, which runs no script and loads nothing.
func WriteHTML(w io.Writer, reports ...*Report) error {
	layout, err := template.New("page").Funcs(htmlFuncs).Parse(htmlLayout)
	if err != nil {
		return err
	}
	// A browser drops carriage returns before it checks the digest.
	style := strings.ReplaceAll(htmlStyle, "\r", "")
	digest := sha256.Sum256([]byte(style))
	page := struct {
		Style   template.CSS
		Digest  string
		Servers []serverView
	}{Style: template.CSS(style), Digest: base64.StdEncoding.EncodeToString(digest[:])}
	for i, r := range reports {
		page.Servers = append(page.Servers, viewOf(r, fmt.Sprint("s", i+1)))
	}
	var b bytes.Buffer
	if err := layout.Execute(&b, page); err != nil {
		return err
	}
	_, err = b.WriteTo(w)
	return err
}
