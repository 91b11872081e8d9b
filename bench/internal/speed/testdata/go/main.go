// Command speed is a server whose one tool does little but make system calls.
package main

import (
	"encoding/json"
	"os"
	"strconv"
)

type object = map[string]any

func churn() (failed bool) {
	for i := range 5000 {
		file := "/tmp/file-" + strconv.Itoa(i%200)
		_, err := os.Stat(file)
		if err != nil {
			err = os.WriteFile(file, make([]byte, 1024), 0o600)
		}
		if _, readErr := os.ReadFile(file); err != nil || readErr != nil {
			return true
		}
	}
	return false
}

func main() {
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var request struct {
			ID     json.RawMessage
			Method string
		}
		if in.Decode(&request) != nil {
			return
		}
		result := object{}
		switch request.Method {
		case "initialize":
			result = object{"protocolVersion": "2025-06-18", "capabilities": object{"tools": object{}}, "serverInfo": object{"name": "speed", "version": "1"}}
		case "tools/list":
			result["tools"] = []object{{"name": "churn", "inputSchema": object{"type": "object"}}}
		case "tools/call":
			result = object{"content": []object{}, "isError": churn()}
		}
		if request.ID != nil && out.Encode(object{"jsonrpc": "2.0", "id": request.ID, "result": result}) != nil {
			return
		}
	}
}
