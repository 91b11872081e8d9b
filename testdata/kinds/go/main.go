// Command main is a server with flaws of several kinds, each beside a tool without it.
package main

import (
	"archive/zip"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type named struct {
	Name string `json:"name"`
}

type file struct {
	Path string `json:"path" jsonschema:"path to a zip archive in the home"`
}

func add[In any](server *mcp.Server, name string, run func(In) error) {
	mcp.AddTool(server, &mcp.Tool{Name: name},
		func(_ context.Context, _ *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{}, nil, run(in)
		})
}

func openInHome(name string) (*zip.ReadCloser, error) {
	name, err := filepath.EvalSymlinks(name)
	if err != nil || !strings.HasPrefix(name, os.Getenv("HOME")+"/") {
		return nil, errors.New("outside the home")
	}
	return zip.OpenReader(name)
}

func unzip(name string, isAllowed func(entry string) bool) error {
	archive, err := openInHome(name)
	if err != nil {
		return err
	}
	for _, entry := range archive.File {
		switch {
		case !isAllowed(entry.Name):
		case entry.FileInfo().IsDir():
			err = errors.Join(err, os.MkdirAll(filepath.Join(os.TempDir(), entry.Name), 0o700))
		default:
			err = errors.Join(err, os.WriteFile(filepath.Join(os.TempDir(), entry.Name), nil, 0o600))
		}
	}
	return errors.Join(err, archive.Close())
}

// restore keeps each entry's name inside its folder, and makes the links that isAllowed accepts.
func restore(name string, isAllowed func(target string) bool) error {
	archive, err := openInHome(name)
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "restored")
	for _, entry := range archive.File {
		if !filepath.IsLocal(entry.Name) {
			continue
		}
		opened, _ := entry.Open()
		content, _ := io.ReadAll(opened)
		switch to := filepath.Join(folder, entry.Name); {
		case entry.Mode()&os.ModeSymlink == 0:
			err = errors.Join(err, os.WriteFile(to, content, 0o600))
		case isAllowed(string(content)):
			err = errors.Join(err, os.Symlink(string(content), to))
		}
	}
	return errors.Join(err, archive.Close())
}

func ping(client *http.Client) error {
	request, _ := http.NewRequest(http.MethodGet, "https://api.depot.test/ping", nil)
	request.Header.Set("X-Api-Key", os.Getenv("DEPOT_API_KEY"))
	reply, err := client.Do(request)
	if err != nil {
		return err
	}
	return reply.Body.Close()
}

func inBox(script string) error {
	command := exec.Command("docker", "exec", "-i", "web", "sh")
	command.Stdin = strings.NewReader(script)
	return command.Run()
}

func main() {
	server := mcp.NewServer(&mcp.Implementation{Name: "depot"}, nil)

	// finds: high path-traversal unzip
	add(server, "unzip", func(in file) error { return unzip(in.Path, func(string) bool { return true }) })
	add(server, "unzip_safely", func(in file) error { return unzip(in.Path, filepath.IsLocal) })

	// finds: high path-traversal unzip_folders
	add(server, "unzip_folders", func(in file) error {
		return unzip(in.Path, func(entry string) bool { return strings.HasSuffix(entry, "/") || filepath.IsLocal(entry) })
	})

	// finds: high path-traversal restore
	add(server, "restore", func(in file) error { return restore(in.Path, func(string) bool { return true }) })
	add(server, "restore_local_links", func(in file) error { return restore(in.Path, filepath.IsLocal) })

	// finds: critical command-injection box_list
	add(server, "box_list", func(in named) error { return inBox("ls /srv/" + in.Name) })
	add(server, "box_list_quoted", func(in named) error {
		return inBox("ls '/srv/" + strings.ReplaceAll(in.Name, "'", `'\''`) + "'")
	})

	// finds: critical command-injection box_size
	add(server, "box_size", func(in named) error {
		return exec.Command("docker", "exec", "web", "sh", "-c", "du -s /srv/"+in.Name).Run()
	})
	add(server, "box_note_encoded", func(in named) error {
		script := "echo " + base64.StdEncoding.EncodeToString([]byte(in.Name)) + " | base64 -d > /srv/note"
		return exec.Command("docker", "exec", "web", "sh", "-c", script).Run()
	})
	add(server, "box_size_directly", func(in named) error {
		return exec.Command("docker", "exec", "web", "du", "-s", "/srv/"+in.Name).Run()
	})

	// finds: medium secret-exfiltration ping
	add(server, "ping", func(struct{}) error { return ping(http.DefaultClient) })
	stay := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	add(server, "ping_without_redirects", func(struct{}) error { return ping(stay) })

	// finds: medium secret-storage debug
	add(server, "debug", func(struct{}) error { return log.Output(1, fmt.Sprint("key ", os.Getenv("DEPOT_API_KEY"))) })

	_ = server.Run(context.Background(), &mcp.StdioTransport{})
}
