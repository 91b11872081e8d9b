// Command tool serves the micro-benchmark's tools or, given a number, runs one of
// its one-shot cases. The benchmark adds a file that fills in both lists.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
)

type object = map[string]any

var (
	tools    = map[string]func(text string) string{}
	oneShots []func() string
)

func main() {
	if len(os.Args) > 1 {
		i, _ := strconv.Atoi(os.Args[1])
		fmt.Println(oneShots[i]())
		return
	}
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var request struct {
			ID     json.RawMessage
			Method string
			Params struct {
				Name      string
				Arguments struct{ Text string }
			}
		}
		if in.Decode(&request) != nil {
			return
		}
		result := object{}
		switch request.Method {
		case "initialize":
			result = object{"protocolVersion": "2025-06-18", "capabilities": object{"tools": object{}}, "serverInfo": object{"name": "micro", "version": "1"}}
		case "tools/list":
			listed := []object{}
			for name := range tools {
				listed = append(listed, object{"name": name, "inputSchema": object{"type": "object"}})
			}
			result["tools"] = listed
		case "tools/call":
			result["content"] = []object{{"type": "text", "text": tools[request.Params.Name](request.Params.Arguments.Text)}}
		}
		if request.ID != nil && out.Encode(object{"jsonrpc": "2.0", "id": request.ID, "result": result}) != nil {
			return
		}
	}
}
