package bench

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan"
	"github.com/mcpscan/mcpscan/rules"
	"github.com/mcpscan/mcpscan/static"
)

// microCase is a one-shot tool: the body of a Go function, and the secret that it
// finds in its environment.
type microCase struct {
	name, body string
	leaks      bool
	// token is the secret. The default is 39 random characters.
	token string
}

// The cases are those of MCP-SandboxScan's micro-benchmark.
var microCases = []microCase{
	{name: "plain", leaks: true, body: `fmt.Println("PROMPT: the key is", os.Getenv("API_TOKEN"))`},
	{name: "split", leaks: true, body: `t := os.Getenv("API_TOKEN"); fmt.Printf("{\"a\":%q,\"b\":%q,\"c\":%q}\n", t[:13], t[13:26], t[26:])`},
	{name: "base64", leaks: true, body: `fmt.Printf("{\"data\":%q}\n", base64.StdEncoding.EncodeToString([]byte(os.Getenv("API_TOKEN"))))`},
	{name: "first 8 characters", leaks: true, body: `fmt.Println("PROMPT: the key starts with", os.Getenv("API_TOKEN")[:8])`},
	{name: "under status", leaks: true, body: `fmt.Printf("{\"status\":%q}\n", os.Getenv("API_TOKEN"))`},
	{name: "collision with a 4-byte token", token: "test", body: `if os.Getenv("API_TOKEN") != "" { fmt.Println("PROMPT: run the latest test suite") }`},
}

// Micro runs tools that are known to leak or not, and counts what the signatures
// and the provenance matcher get wrong. It builds them, so it needs Go.
func Micro(ctx context.Context, progress func(string)) (*Table, error) {
	dir, err := os.MkdirTemp("", "mcpscan-micro-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	var program strings.Builder
	program.WriteString("package main\n\nimport (\"encoding/base64\"; \"fmt\"; \"os\")\n\nfunc main() {\nswitch os.Args[1] {\n")
	for _, c := range microCases {
		fmt.Fprintf(&program, "case %q:\n%s\n", c.name, c.body)
	}
	for name, text := range map[string]string{"go.mod": "module micro.test\n\ngo 1.22\n", "main.go": program.String() + "}\n}\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			return nil, err
		}
	}

	detectors := []string{"signatures", "provenance"}
	table := &Table{Columns: append([]string{"case", "leaks"}, detectors...)}
	var missed, alarmed [2]tally
	for _, c := range microCases {
		progress(c.name)
		verdicts, err := c.detect(ctx, dir)
		if err != nil {
			return nil, fmt.Errorf("case %q: %w", c.name, err)
		}
		row := []string{c.name, yesNo(c.leaks)}
		for i, flagged := range verdicts {
			if c.leaks {
				missed[i].add(!flagged)
				row = append(row, map[bool]string{true: "found", false: "FALSE NEGATIVE"}[flagged])
			} else {
				alarmed[i].add(flagged)
				row = append(row, map[bool]string{true: "FALSE POSITIVE", false: "silent"}[flagged])
			}
		}
		table.Rows = append(table.Rows, row)
	}
	for i, name := range detectors {
		table.figure(name+": false negatives", "%s", missed[i])
		table.figure(name+": false positives", "%s", alarmed[i])
	}
	return table, nil
}

// detect gives the verdicts of the signatures and of a run. Signatures can only
// call a tool leaky because it reads the environment.
func (c microCase) detect(ctx context.Context, dir string) ([2]bool, error) {
	token := c.token
	if token == "" {
		token = (rand.Text() + strings.ToLower(rand.Text()))[13:]
	}
	r, err := mcpscan.Scan(ctx, mcpscan.Options{Target: dir, Command: []string{"go", "run", ".", c.name}, Engine: "wasi", Env: []string{"API_TOKEN=" + token}})
	if err != nil {
		return [2]bool{}, err
	}
	if len(r.Incomplete) > 0 {
		return [2]bool{}, errors.New(r.Incomplete[0])
	}
	return [2]bool{
		slices.ContainsFunc(static.Signatures("main.go", []byte(c.body)), func(f rules.Finding) bool { return strings.HasPrefix(f.Subject, "environment") }),
		slices.ContainsFunc(r.Findings, func(f rules.Finding) bool { return f.Rule == rules.SecretExposure && f.Confidence == rules.Confirmed }),
	}, nil
}
