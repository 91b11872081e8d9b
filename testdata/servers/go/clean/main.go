// A go-sdk server with no flaw.
package main

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type none struct{}

type noteInput struct {
	Name string `json:"name" jsonschema:"name of a note"`
}

type textInput struct {
	Text string `json:"text"`
}

func reply(text string, err error) (*mcp.CallToolResult, any, error) {
	if err != nil {
		return nil, nil, err
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
}

func main() {
	server := mcp.NewServer(&mcp.Implementation{Name: "notes", Version: "1.0.0"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "status", Description: "Show the server's state."}, status)
	mcp.AddTool(server, &mcp.Tool{Name: "tidy", Description: "Tidy the notes."}, tidy)
	mcp.AddTool(server, &mcp.Tool{Name: "read_note", Description: "Read a note."}, readNote)
	mcp.AddTool(server, &mcp.Tool{Name: "count_words", Description: "Count words."}, countWords)
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		os.Exit(1)
	}
}

func status(context.Context, *mcp.CallToolRequest, none) (*mcp.CallToolResult, any, error) {
	key := os.Getenv("NOTES_API_KEY")
	return reply("key ending in "+key[max(len(key)-4, 0):], nil)
}

func tidy(context.Context, *mcp.CallToolRequest, none) (*mcp.CallToolResult, any, error) {
	return reply("done", os.MkdirAll(filepath.Join(os.Getenv("HOME"), "notes"), 0o700))
}

func readNote(_ context.Context, _ *mcp.CallToolRequest, in noteInput) (*mcp.CallToolResult, any, error) {
	data, err := os.ReadFile(filepath.Join(os.Getenv("HOME"), "notes", filepath.Base(in.Name)))
	return reply(string(data), err)
}

func countWords(_ context.Context, _ *mcp.CallToolRequest, in textInput) (*mcp.CallToolResult, any, error) {
	return reply(strconv.Itoa(len(strings.Fields(in.Text))), nil)
}
