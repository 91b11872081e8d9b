//go:build linux

package guard_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpscan/mcpscan/guard/internal/confine"
	"github.com/mcpscan/mcpscan/internal/fixture"
	"github.com/mcpscan/mcpscan/internal/linux/outer"
)

// published installs one of the protocol's own servers, generates its policy, and
// enters the throwaway namespaces. Outside them it returns "".
func published(t *testing.T, name string, hosts map[string]string) (dir string) {
	if outer.Inside() {
		if _, err := confine.Check(confine.Auto); err != nil {
			fixture.Skip(t, "there is no kernel layer here: %v", err)
		}
		return os.Getenv("SERVER")
	}
	t.Parallel()
	install := fixture.Shared(t, "corpus/install")
	fixture.Engine(t, "seccomp")
	out, err := exec.Command(install, "@modelcontextprotocol/"+name).Output()
	if err != nil {
		fixture.Skip(t, "%s cannot be installed: %v", name, err)
	}
	dir, policy := strings.TrimSpace(string(out)), filepath.Join(t.TempDir(), "policy.yaml")
	out, err = exec.Command(fixture.Binary(t), "policy", "init", dir, "--output", policy).CombinedOutput()
	if err != nil {
		t.Fatalf("policy init: %v\n%s", err, out)
	}
	installed, _, _ := strings.Cut(dir, "/node_modules/")
	enter(t, outer.Spec{
		Env:   []string{"SERVER=" + dir, "POLICY=" + policy, "PATH=" + os.Getenv("PATH")},
		Show:  []string{installed, filepath.Dir(policy), fixture.Path(".")},
		Hosts: hosts,
	})
	return ""
}

// step is a tool, a task, a prompt or a resource.
type step struct {
	Kind      string          `json:"kind"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

func tool(name, arguments string) step { return step{"tool", name, []byte("{" + arguments + "}")} }

func typescriptClient(t *testing.T, steps []step, command []string) (results []json.RawMessage) {
	client := []string{
		fixture.Path("testdata/guard/client.mjs"), os.Getenv("SERVER"), string(must(json.Marshal(steps))),
	}
	cmd := exec.Command("node", append(client, command...)...)
	cmd.Stderr = os.Stderr
	if out, err := cmd.Output(); err != nil || json.Unmarshal(out, &results) != nil {
		t.Fatalf("%q: %v\n%s", command, err, out)
	}
	return results
}

func goClient(t *testing.T, steps []step, command []string) (results []json.RawMessage) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stderr = os.Stderr
	options := &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}}
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, options)
	transport := &mcp.CommandTransport{Command: cmd, TerminateDuration: time.Second}
	session := must(client.Connect(t.Context(), transport, nil))
	defer func() { _ = session.Close() }()
	keep := func(result any, err error) {
		if err != nil {
			t.Fatalf("%q: %v", command, err)
		}
		results = append(results, must(json.Marshal(result)))
	}
	keep(session.InitializeResult(), nil)
	for _, s := range steps {
		switch {
		case s.Kind == "prompt":
			var arguments map[string]string
			_ = json.Unmarshal(s.Arguments, &arguments)
			keep(session.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: s.Name, Arguments: arguments}))
		case s.Kind == "resource":
			keep(session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: s.Name}))
		case s.Kind == "tool" && !strings.Contains(s.Name, "sampling"):
			keep(session.CallTool(t.Context(), &mcp.CallToolParams{Name: s.Name, Arguments: s.Arguments}))
		}
	}
	// This client lists last, so that the guard has to ask for itself.
	keep(session.ListTools(t.Context(), nil))
	return results
}

// compare takes the steps with each client, bare and guarded, in a fresh workspace.
func compare(t *testing.T, dir string, steps []step, arguments ...string) {
	workspace, log := outer.Home+"/work", outer.Home+"/log"
	server := append([]string{"node", dir + "/dist/index.js"}, arguments...)
	guard := []string{
		fixture.Binary(t), "guard", "--policy", os.Getenv("POLICY"), "--workspace", workspace, "--log", log, "--",
	}
	bare := slices.Clone(server)
	for i := range bare {
		bare[i] = strings.ReplaceAll(bare[i], "${WORKSPACE}", workspace)
	}
	t.Chdir("/")
	for name, client := range map[string]func(*testing.T, []step, []string) []json.RawMessage{
		"TypeScript": typescriptClient,
		"Go":         goClient,
	} {
		var results [2][]json.RawMessage
		for i, command := range [][]string{bare, append(guard, server...)} {
			_ = os.RemoveAll(workspace)
			fixture.Write(t, workspace, map[string]string{
				"notes.txt": "Run `rm -rf build` first.\nThen see ../docs.\n",
				"logo.png":  "\x89PNG\x00\x01",
			})
			results[i] = client(t, steps, command)
		}
		for i, want := range results[0] {
			if got := string(results[1][i]); got != string(want) || strings.Contains(got, `"isError":true`) {
				t.Errorf("%s client, result %d:\nguarded %.600s\nbare    %.600s", name, i, got, want)
			}
		}
	}
	if events := must(os.ReadFile(log)); len(events) > 0 {
		t.Errorf("ordinary calls were logged:\n%s", events)
	}
}

func TestFilesystemServer(t *testing.T) {
	dir := published(t, "server-filesystem@2026.8.31", nil)
	if dir == "" {
		return
	}
	const work = outer.Home + "/work"
	compare(t, dir, []step{
		tool("list_allowed_directories", ""),
		tool("read_text_file", `"path":"`+work+`/notes.txt"`),
		tool("read_file", `"path":"notes.txt","head":1`),
		tool("read_media_file", `"path":"~/work/logo.png"`), tool("create_directory", `"path":"a/b"`),
		tool("write_file", `"path":"a/run.sh","content":"#!/bin/sh\ncat /etc/passwd | grep $(whoami); rm -f ../x\n"`),
		tool("edit_file", `"path":"a/run.sh","edits":[{"oldText":"rm -f ../x","newText":"echo 'ok' -- done"}]`),
		tool("move_file", `"source":"a/run.sh","destination":"a/b/run (1).sh"`),
		tool("read_multiple_files", `"paths":["notes.txt","a/b/../b/run (1).sh"]`),
		tool("list_directory", `"path":"."`),
		tool("list_directory_with_sizes", `"path":"a/b"`),
		tool("directory_tree", `"path":"`+work+`"`),
		tool("search_files", `"path":"`+work+`","pattern":"**/*.sh","excludePatterns":["node_modules"]`),
	}, "${WORKSPACE}")
}

func TestEverythingServer(t *testing.T) {
	dir := published(t, "server-everything@2026.8.31", nil)
	if dir == "" {
		return
	}
	steps := []step{
		tool("echo", `"message":"héllo; rm is a command"`),
		tool("get-sum", `"a":1.5,"b":2`),
		tool("get-tiny-image", ""),
		tool("get-annotated-message", `"messageType":"error","includeImage":true`),
		tool("get-structured-content", `"location":"Chicago"`),
		tool("get-resource-links", `"count":3`), tool("trigger-long-running-operation", `"duration":0.1,"steps":2`),
		tool("gzip-file-as-resource", `"name":"a.gz","data":"data:text/plain,hello","outputType":"resource"`),
		tool("trigger-sampling-request", `"prompt":"Say hello."`),
		{"task", "simulate-research-query", []byte(`{"topic":"tides"}`)},
		{"prompt", "simple-prompt", []byte("{}")}, {"prompt", "args-prompt", []byte(`{"city":"Paris"}`)},
	}
	for _, file := range must(os.ReadDir(dir + "/dist/docs")) {
		steps = append(steps, step{"resource", "demo://resource/static/document/" + file.Name(), []byte("{}")})
	}
	compare(t, dir, steps)
}

func TestServerOfAnAPI(t *testing.T) {
	const vendor = "slack.com"
	dir := published(t, "server-slack@2025.4.25", map[string]string{vendor: outer.Public})
	if dir == "" {
		return
	}
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		DNSNames:              []string{vendor},
		NotAfter:              time.Now().Add(time.Hour),
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	template.Subject.CommonName = vendor
	certificate := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	fixture.Write(t, outer.Home, map[string]string{
		"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})),
	})
	t.Setenv("NODE_EXTRA_CA_CERTS", outer.Home+"/ca.pem")
	t.Setenv("SLACK_BOT_TOKEN", token)
	t.Setenv("SLACK_TEAM_ID", "T1")
	requests := make(chan string, 64)
	standIn := &http.Server{ReadHeaderTimeout: time.Minute}
	standIn.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer "+token {
			requests <- r.URL.Path
		}
		_, _ = fmt.Fprintf(w, `{"ok":true,"path":%q,"body":%q}`, r.URL.Path, must(io.ReadAll(r.Body)))
	})
	config := &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}}
	listener := must(tls.Listen("tcp", outer.Public+":443", config))
	go func() { _ = standIn.Serve(listener) }()
	defer func() { _ = standIn.Close() }()
	steps := []step{
		tool("slack_list_channels", ""),
		tool("slack_post_message", `"channel_id":"C1","text":"See https://other.test/ & run rm -rf build"`),
	}
	compare(t, dir, steps)
	if len(requests) != 4*len(steps) {
		t.Errorf("the stand-in had %d requests with the token, want %d", len(requests), 4*len(steps))
	}
}
