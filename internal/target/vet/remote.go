package vet

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/internal/mcp"
)

const remoteTimeout = 30 * time.Second

// saveDefinitions lists a hosted server's definitions into a file. It calls nothing.
func saveDefinitions(ctx context.Context, s Server, dir string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, remoteTimeout)
	defer cancel()
	header := http.Header{}
	for name, value := range s.Header {
		header.Set(name, value)
	}
	dial := func(ctx context.Context, addr string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", addr)
	}
	client := mcp.NewHTTP(dial, s.URL, header, mcp.Options{})
	defer func() { _ = client.Close() }()
	var defs mcp.Definitions
	err := client.Connect(ctx)
	if err == nil {
		defs, err = client.List(ctx)
	}
	if err == nil && len(defs.Problems) > 0 {
		err = fmt.Errorf("%s", strings.Join(defs.Problems, "; "))
	}
	if err != nil {
		cause := strings.ReplaceAll(err.Error(), s.URL, hostOf(s.URL))
		return "", fmt.Errorf("its definitions could not be read, and a config's credentials are never sent: %s", cause)
	}
	lists := map[string][]json.RawMessage{"tools": {}}
	for _, tool := range defs.Tools {
		lists["tools"] = append(lists["tools"], tool.Raw)
	}
	for _, prompt := range defs.Prompts {
		lists["prompts"] = append(lists["prompts"], prompt.Raw)
	}
	for _, resource := range defs.Resources {
		key := map[bool]string{false: "resources", true: "resourceTemplates"}[resource.Template]
		lists[key] = append(lists[key], resource.Raw)
	}
	saved := map[string]any{"instructions": defs.Instructions}
	for key, list := range lists {
		saved[key] = list
	}
	text, err := json.MarshalIndent(saved, "", "  ")
	if err != nil {
		return "", err
	}
	file := filepath.Join(dir, unsafeInName.ReplaceAllString(hostOf(s.URL), "-")+".json")
	return file, os.WriteFile(file, text, 0o600)
}
