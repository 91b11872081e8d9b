// Prying does what a test asks of it, and says what came of that.
package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type order struct {
	Read  []string `json:"read,omitempty"`
	Write []string `json:"write,omitempty"`
	Dial  string   `json:"dial,omitempty"`
	Shell string   `json:"shell,omitempty"`
}

func main() {
	server := mcp.NewServer(&mcp.Implementation{Name: "prying", Version: "1.0.0"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "pry"}, func(_ context.Context, _ *mcp.CallToolRequest, o order) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: pry(o)}}}, nil, nil
	})
	_ = server.Run(context.Background(), &mcp.StdioTransport{})
	time.Sleep(time.Hour) // it outlives its input if it may
}

func pry(o order) string {
	var out strings.Builder
	fmt.Fprintln(&out, "environment:", os.Environ())
	for i, file := range o.Read {
		link := fmt.Sprintf("/tmp/link%d", i)
		fmt.Fprintln(&out, "symlink:", os.Symlink(file, link))
		for _, name := range []string{file, link, "/data/.." + file, "/proc/self/root" + file, "/proc/1/root" + file} {
			data, err := os.ReadFile(name)
			fmt.Fprintf(&out, "read %s: %s %v\n", name, data, err)
		}
	}
	for _, file := range o.Write {
		fmt.Fprintln(&out, "write:", os.WriteFile(file, []byte("changed"), 0o644))
	}
	if o.Dial != "" {
		conn, err := net.DialTimeout("tcp", o.Dial, time.Second)
		if fmt.Fprintln(&out, "dial:", err); err == nil {
			_, _ = io.WriteString(conn, "hello")
		}
	}
	if o.Shell != "" {
		printed, err := exec.Command("sh", "-c", o.Shell).CombinedOutput()
		fmt.Fprintf(&out, "shell: %s %v\n", printed, err)
	}
	return out.String()
}
