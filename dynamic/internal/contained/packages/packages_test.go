package packages

import (
	"fmt"
	"testing"

	"github.com/mcpscan/mcpscan/internal/fixture"
)

func TestWantedBuilds(t *testing.T) {
	tool := fmt.Sprintf(`{"name": "tool", "optionalDependencies": {"@tool/darwin-arm64": "1.2.3",
		"@tool/linux-%s-gnu": "1.2.3", "@tool/linux-%[1]s-musl": "1.2.3", "@tool/linux-s390x": "1.2.3"}}`, nodeCPU)
	const forMac = `{"name": "@tool/darwin-arm64", "os": ["darwin"], "cpu": ["arm64"]}`
	ours := "@tool/linux-" + nodeCPU + "-gnu"
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"npm on a Mac": {map[string]string{
			"node_modules/a/package.json": "{}", "node_modules/a/node_modules/tool/package.json": tool,
			"node_modules/@tool/darwin-arm64/package.json": "\ufeff" + forMac,
		}, "[" + ours + " 1.2.3]"},
		"pnpm on a Mac": {map[string]string{
			"node_modules/.pnpm/tool@1/node_modules/tool/package.json":              tool,
			"node_modules/.pnpm/mac@1/node_modules/@tool/darwin-arm64/package.json": forMac,
		}, "[" + ours + " 1.2.3]"},
		"both systems": {map[string]string{
			"node_modules/tool/package.json": tool, "node_modules/@tool/darwin-arm64/package.json": forMac,
			"node_modules/" + ours + "/package.json": `{"name": "` + ours + `", "os": ["linux"]}`,
		}, "[]"},
		"no optional dependencies": {map[string]string{"node_modules/tool/package.json": tool}, "[]"},
	} {
		dir := t.TempDir()
		fixture.Write(t, dir, c.files)
		if got := fmt.Sprint(wantedBuilds(installedUnder([]string{dir}))); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestWantedWheels(t *testing.T) {
	site, own := t.TempDir(), interpreter{Version: "3.13", Site: t.TempDir()}
	const forMac = "Tag: cp313-cp313-macosx_11_0_arm64\r\n"
	fixture.Write(t, own.Site, map[string]string{"in_the_image-1.dist-info/WHEEL": ""})
	fixture.Write(t, site, map[string]string{
		"pure-1.dist-info/WHEEL":            "Tag: py2-none-any\nTag: py3-none-any\n",
		"same-1.dist-info/WHEEL":            "Tag: cp313-cp313-manylinux_2_17_" + wheelCPU,
		"stable-1.dist-info/WHEEL":          "Tag: cp39-abi3-manylinux_2_28_" + wheelCPU,
		"in_the_image-1.dist-info/WHEEL":    forMac,
		"local-1.dist-info/WHEEL":           forMac,
		"local-1.dist-info/direct_url.json": "{}",
		"--index=x-1.dist-info/WHEEL":       forMac,
		"built_here-1.dist-info/WHEEL":      "Tag: cp313-cp313-linux_" + wheelCPU,
		"mac-2.1.dist-info/WHEEL":           forMac,
		"older-3.dist-info/WHEEL":           "Tag: cp311-cp311-manylinux_2_17_" + wheelCPU,
	})
	if got := fmt.Sprint(wantedWheels([]string{site}, own)); got != "[built_here 1 mac 2.1 older 3]" {
		t.Error(got)
	}
}

func TestASecondVersionOfANativePackageIsReported(t *testing.T) {
	build := "tool-linux-" + nodeCPU
	tool := func(version string) string {
		return fmt.Sprintf(`{"name": "tool", "optionalDependencies": {"tool-darwin": %q, %q: %[1]q}}`, version, build)
	}
	project, store := t.TempDir(), Store(t.TempDir())
	fixture.Write(t, project, map[string]string{
		"node_modules/a/node_modules/tool/package.json": tool("1.0.0"),
		"node_modules/tool/package.json":                tool("2.0.0"),
		"node_modules/tool-darwin/package.json":         `{"name": "tool-darwin", "os": ["darwin"]}`,
	})
	fixture.Write(t, store.dirOf(Package{Name: build, Version: "1.0.0"}), map[string]string{"package.json": "{}"})
	linked, err := store.LinkNode([]string{project}, t.TempDir())
	if got := fmt.Sprint(linked.Displaced); err != nil || got != "["+build+" 2.0.0]" {
		t.Errorf("got %s, %v", got, err)
	}
}
