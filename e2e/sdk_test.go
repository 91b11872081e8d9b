package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/mcpscan/mcpscan/internal/fixture"
)

// sdkProjects makes Node servers that share one copy of the official SDK.
type sdkProjects struct{ dir string }

func newSDKProjects(t *testing.T) sdkProjects {
	t.Helper()
	fixture.Slow(t, "scans whole servers")
	fixture.Engine(t, "seccomp")
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "node_modules"), os.DirFS(fixture.Node(t, "node_modules"))); err != nil {
		t.Fatal(err)
	}
	return sdkProjects{dir}
}

const sdkPreamble = `import { execFileSync, execSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";
const server = new McpServer({ name: "notes", version: "1" }, { capabilities: { logging: {} } });
const say = (value) => ({ content: [{ type: "text", text: String(value) }] });
const text = z.string();
`

// server returns the directory of a server whose code registers its tools on "server".
func (p sdkProjects) server(t *testing.T, code string, more map[string]string) string {
	t.Helper()
	dir, err := os.MkdirTemp(p.dir, "notes")
	if err != nil {
		t.Fatal(err)
	}
	fixture.Write(t, dir, map[string]string{
		"package.json": `{"name": "notes", "type": "module", "main": "server.js"}`,
		"server.js":    sdkPreamble + code + "\nawait server.connect(new StdioServerTransport());\n",
	})
	fixture.Write(t, dir, more)
	return dir
}
