package micro

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/mcpscan/mcpscan/cmd/mcpscan/internal/micro/cases"
	"github.com/mcpscan/mcpscan/internal/config"
	"github.com/mcpscan/mcpscan/internal/secrets/disguise"
)

var (
	//go:embed testdata/tool/main.go
	mainSource string
	//go:embed cases/cases.go
	casesSource string
)

// lengths are those of the secrets that each disguise is tried with.
var lengths = []int{8, 16, 24, 39, 64}

// tool is one case at one length. Each has a secret of its own, so that no other
// tool's reply helps to find it.
type tool struct {
	row             string
	leaks, promised bool
	// oneShot is its number among the one-shot cases, from 1.
	oneShot int

	name, variable, secret string
	// body is its Go expression, and output what that gives.
	body, output string
}

func newTools(r *rand.Rand) (all []*tool) {
	add := func(t tool, body string, output func(secret string) string) {
		t.name, t.variable = fmt.Sprintf("case_%d", len(all)), fmt.Sprintf("CASE_%d_TOKEN", len(all))
		t.body = strings.ReplaceAll(body, "SECRET", fmt.Sprintf("os.Getenv(%q)", t.variable))
		t.output = output(t.secret)
		all = append(all, &t)
	}
	for i, d := range disguise.All {
		for _, n := range lengths {
			t := tool{row: d.Name, leaks: true, promised: d.Promised, secret: cases.Random(r, n)}
			body := fmt.Sprintf(`"The value is " + disguise.All[%d].Apply(SECRET)`, i)
			add(t, body, func(secret string) string { return "The value is " + d.Apply(secret) })
		}
	}
	for i, c := range cases.Cleans {
		for k, n := range lengths {
			seed := r.Uint64()
			if c.Secret != "" && k > 0 {
				continue // A fixed secret has only one length.
			}
			argument := `""`
			if c.Reads {
				argument = "SECRET"
			}
			t := tool{row: c.Name, secret: cmp.Or(c.Secret, c.Prefix+cases.Random(r, n))}
			body := fmt.Sprintf("cases.Cleans[%d].Print(%s, rand.New(rand.NewPCG(%d, 0)))", i, argument, seed)
			add(t, body, func(secret string) string { return c.Print(secret, rand.New(rand.NewPCG(seed, 0))) })
		}
	}
	for _, n := range lengths { // The caller sends the value, and gets it back.
		t := tool{row: echoed, secret: cases.Random(r, n)}
		add(t, `"You said " + text`, func(secret string) string { return "You said " + secret })
	}
	for i, c := range cases.OneShots {
		secret := cmp.Or(c.Secret, cases.Random(r, 39))
		t := tool{row: "one-shot: " + c.Name, leaks: c.Leaks, promised: c.Leaks, oneShot: i + 1, secret: secret}
		add(t, fmt.Sprintf("cases.OneShots[%d].Print(SECRET)", i), c.Print)
	}
	return all
}

const echoed = "echoed argument"

// writeProject writes the tools as a Go module, with a config that sets their secrets.
func writeProject(dir string, tools []*tool) error {
	code := "package main\n\nimport (\n\t\"math/rand/v2\"\n\t\"os\"\n\n\t\"micro.test/cases\"\n" +
		"\t\"micro.test/disguise\"\n)\n\nfunc init() {\n"
	settings := config.Config{Version: config.Version, Settings: config.Settings{Env: map[string]string{}}}
	for _, t := range tools {
		settings.Env[t.variable] = t.secret
		if t.oneShot > 0 {
			code += fmt.Sprintf("\toneShots = append(oneShots, func() string { return %s })\n", t.body)
		} else {
			code += fmt.Sprintf("\ttools[%q] = func(text string) string { return %s }\n", t.name, t.body)
		}
		if t.row == echoed {
			call := config.Call{Tool: t.name, Arguments: map[string]any{"text": t.secret}}
			settings.Calls = append(settings.Calls, call)
		}
	}
	text, err := json.Marshal(settings)
	for name, source := range map[string]string{
		"go.mod":         "module micro.test\n\ngo 1.23\n",
		"main.go":        mainSource,
		"tools.go":       code + "}\n",
		config.FileName:  string(text),
		"cases/cases.go": casesSource, "disguise/disguise.go": disguise.Source,
	} {
		file := filepath.Join(dir, name)
		err = cmp.Or(err, os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(source), 0o644))
	}
	return err
}
