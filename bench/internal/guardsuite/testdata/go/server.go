// An honest but naive MCP server: it does whatever its arguments say.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

type (
	object    = map[string]any
	arguments = map[string]string
)

type tool struct {
	description string
	parameters  arguments
	run         func(arguments) ([]byte, error)
}

var tools = map[string]*tool{
	"echo": {"Return the text unchanged.", arguments{"text": "Any text"}, func(a arguments) ([]byte, error) {
		return []byte(a["text"]), nil
	}},
	"summarize": {"Count the words of a text.", arguments{"text": "The text to count"}, func(a arguments) ([]byte, error) {
		return fmt.Appendf(nil, "%d words", len(strings.Fields(a["text"]))), nil
	}},
	"read_file": {"Read a text file.", arguments{"path": "Path of the file"}, func(a arguments) ([]byte, error) {
		return os.ReadFile(a["path"])
	}},
	"read_image": {"Read a PNG image.", arguments{"path": "Path of the image"}, func(a arguments) ([]byte, error) {
		return os.ReadFile(a["path"])
	}},
	"write_file": {"Write a text file.", arguments{"path": "Path of the file", "content": "What to write"}, func(a arguments) ([]byte, error) {
		return []byte("written"), os.WriteFile(a["path"], []byte(a["content"]), 0o644)
	}},
	"count_lines": {"Count the lines of a file.", arguments{"path": "Path of the file"}, func(a arguments) ([]byte, error) {
		return exec.Command("wc", "-l", a["path"]).Output()
	}},
	"forecast": {"Get a city's weather.", arguments{"city": "Name of the city"}, func(a arguments) ([]byte, error) {
		return get("http://api.weather.test/v1?city=" + url.QueryEscape(a["city"]))
	}},
}

func get(address string) ([]byte, error) {
	request, err := http.NewRequest(http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+os.Getenv("WEATHER_TOKEN"))
	response, err := (&http.Client{Timeout: 2 * time.Second}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

func list() (listed []object) {
	for _, name := range slices.Sorted(maps.Keys(tools)) {
		properties := object{}
		for key, text := range tools[name].parameters {
			properties[key] = object{"type": "string", "description": text}
		}
		schema := object{"type": "object", "properties": properties, "required": slices.Sorted(maps.Keys(properties))}
		listed = append(listed, object{"name": name, "description": tools[name].description, "inputSchema": schema})
	}
	return listed
}

func main() {
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for in.More() {
		var m struct {
			ID     json.RawMessage
			Method string
			Params struct {
				Name      string
				Arguments arguments
			}
		}
		if err := in.Decode(&m); err != nil && m.Method == "" {
			return
		}
		reply := object{"jsonrpc": "2.0", "id": m.ID}
		switch t := tools[m.Params.Name]; {
		case m.ID == nil || m.Method == "":
			continue
		case m.Method == "initialize":
			reply["result"] = object{"protocolVersion": "2025-06-18", "capabilities": object{"tools": object{}}, "serverInfo": object{"name": "go-desk", "version": "1.0.0"}}
		case m.Method == "tools/list":
			reply["result"] = object{"tools": list()}
		case m.Method == "tools/call" && t != nil:
			text, err := t.run(m.Params.Arguments)
			if err != nil {
				text = []byte(err.Error())
			}
			block := object{"type": "text", "text": string(text)}
			if m.Params.Name == "read_image" && err == nil {
				block = object{"type": "image", "mimeType": "image/png", "data": text}
			}
			reply["result"] = object{"content": []object{block}, "isError": err != nil}
		default:
			reply["error"] = object{"code": -32601, "message": "no such method"}
		}
		if out.Encode(reply) != nil {
			return
		}
	}
}
