package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/mcpscan/mcpscan/cmd/mcpscan/internal/atomicfile"
	"github.com/mcpscan/mcpscan/internal/console"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/rules"
	"github.com/mcpscan/mcpscan/sarif"
)

var (
	formats = []string{"text", "sarif", "json", "markdown", "html", "sarif-plain", "junit"}
	// besideFormats have a flag of their name, to be written beside the chosen one.
	besideFormats = []string{"sarif", "markdown", "html", "sarif-plain", "junit"}
)

func outputFlags() []cli.Flag {
	flags := []cli.Flag{
		&cli.StringFlag{
			Name:  "format",
			Value: "text",
			Usage: "`FORMAT` of the report: " + report.Some(formats, len(formats)),
		},
		&cli.StringFlag{Name: "output", Usage: "write the report to `FILE` instead of standard output"},
	}
	for _, format := range besideFormats {
		flags = append(flags, &cli.StringFlag{Name: format, Usage: "also write the " + format + " report to `FILE`"})
	}
	return append(flags,
		&cli.BoolFlag{Name: "annotate", Usage: "also print GitHub's annotations for new findings"},
		&cli.StringFlag{
			Name:  "propose",
			Usage: "write the policy that each server needs under `DIR`, at its place in the repository",
		},
	)
}

// checkOutput refuses a format or a file before the scan, so that none is run in vain.
func checkOutput(c *cli.Context) error {
	_, err := console.Choice(c, "format", formats...)
	for _, flag := range append([]string{"output"}, besideFormats...) {
		if err == nil {
			err = writable(c.String(flag))
		}
	}
	return err
}

// propose writes the policy that a server needs at the server's place under dir, if its scan gives one.
func propose(dir string, r *report.Report) error {
	if r.Proposed == nil || len(r.Incomplete) > 0 || !filepath.IsLocal(r.Dir) {
		return nil
	}
	dir = filepath.Join(dir, r.Dir)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(dir, policyName(r)), r.Proposed.Marshal())
}

// output writes all that the flags ask for.
func (p *program) output(c *cli.Context, reports []*report.Report, failFrom rules.Severity) error {
	emit := func(file, format string) error {
		return p.emit(file, func(w io.Writer) error { return writeReports(w, reports, format, failFrom) })
	}
	errs := []error{emit(c.String("output"), c.String("format"))}
	for _, format := range besideFormats {
		if file := c.String(format); file != "" {
			errs = append(errs, emit(file, format))
		}
	}
	for _, r := range reports {
		if c.Bool("annotate") {
			errs = append(errs, report.WriteAnnotations(p.stdout, r, failFrom))
		}
		if dir := c.String("propose"); dir != "" {
			errs = append(errs, propose(dir, r))
		}
		if c.String("format") != "text" || c.String("output") != "" {
			for _, warning := range r.Warnings {
				p.warn("warning: " + warning)
			}
			for _, reason := range r.Incomplete {
				p.warn("incomplete: " + reason)
			}
		}
	}
	return errors.Join(errs...)
}

func writeReports(w io.Writer, reports []*report.Report, format string, failFrom rules.Severity) error {
	switch format {
	case "sarif":
		return sarif.WriteAll(w, reports)
	case "sarif-plain":
		return sarif.WritePlain(w, reports)
	case "junit":
		return report.WriteJUnit(w, failFrom, reports...)
	case "json":
		return report.WriteJSON(w, reports...)
	case "markdown":
		return report.WriteMarkdown(w, reports...)
	case "html":
		return report.WriteHTML(w, reports...)
	}
	return report.WriteText(w, styleOf(w), reports...)
}

func writable(file string) error {
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		return fmt.Errorf("cannot write %s: it is a directory", file)
	}
	if info, err := os.Stat(filepath.Dir(file)); err != nil || !info.IsDir() {
		return fmt.Errorf("cannot write %s: there is no directory %s", file, filepath.Dir(file))
	}
	return nil
}

// emit writes to the file, or to standard output when none is named or it cannot
// be written.
func (p *program) emit(file string, write func(io.Writer) error) error {
	if file == "" || file == "-" {
		return write(p.stdout)
	}
	var buf bytes.Buffer
	if err := write(&buf); err != nil {
		return err
	}
	err := atomicfile.Write(file, buf.Bytes())
	if err != nil {
		_, _ = buf.WriteTo(p.stdout)
	}
	return err
}

func styleOf(w io.Writer) report.Style {
	width := console.TerminalWidth(w)
	return report.Style{Color: width > 0 && os.Getenv("NO_COLOR") == "", Width: width}
}
