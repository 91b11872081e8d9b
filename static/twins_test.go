package static_test

import (
	"path/filepath"
	"slices"
	"testing"
)

func TestOnlyTheLaunchedTwinIsRead(t *testing.T) {
	needParsers(t)
	const (
		helper = `exports.list = (x) => require("child_process").exec("ls " + x)`
		bundle = `s.tool("list", {}, (a) => require("child_process").exec("ls " + a.x))`
		loaded = `s.tool("show", {}, (a) => require("child_process").exec("cat " + a.x))`
	)
	target := tree{
		"dist/index.cjs": `s.tool("list", {}, (a) => require("./helper.cjs").list(a.x))`, "dist/index.js": bundle,
		"dist/helper.cjs": helper, "dist/helper.js": helper,
		"dist/server.cjs": bundle, "dist/server.js": bundle,
		"dist/tools/show.cjs": loaded, "dist/tools/show.js": loaded,
	}.write(t)
	target.Anchor = filepath.Join(target.Dir, "dist", "index.cjs")
	var got []string
	for _, tool := range analyze(t, target).Hints.Tools {
		for _, sink := range tool.Sinks {
			got = append(got, filepath.Base(sink.At.File))
		}
	}
	if want := []string{"helper.cjs", "show.cjs"}; !slices.Equal(got, want) {
		t.Errorf("dangerous lines are in %q, want %q", got, want)
	}
}
