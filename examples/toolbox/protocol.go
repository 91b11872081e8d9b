package main

import (
	"encoding/json"
	"os"
)

// tool takes at most one string argument.
type tool struct {
	name, description, argument string
	run                         func(string) (string, error)
}

type object = map[string]any

type request struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Name      string
		Arguments map[string]string
	}
}

func serve(tools []tool) {
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var r request
		if in.Decode(&r) != nil {
			return
		}
		if r.ID != nil && out.Encode(object{"jsonrpc": "2.0", "id": r.ID, "result": answer(tools, r)}) != nil {
			return
		}
	}
}

func answer(tools []tool, r request) object {
	if r.Method == "initialize" {
		return object{"protocolVersion": "2025-06-18", "capabilities": object{"tools": object{}}, "serverInfo": object{"name": "toolbox", "version": "1.0.0"}}
	}
	var listed []object
	for _, t := range tools {
		if r.Method == "tools/call" && r.Params.Name == t.name {
			text, err := t.run(r.Params.Arguments[t.argument])
			if err != nil {
				text = err.Error()
			}
			return object{"content": []object{{"type": "text", "text": text}}, "isError": err != nil}
		}
		schema := object{"type": "object"}
		if t.argument != "" {
			schema["properties"], schema["required"] = object{t.argument: object{"type": "string"}}, []string{t.argument}
		}
		listed = append(listed, object{"name": t.name, "description": t.description, "inputSchema": schema})
	}
	if r.Method == "tools/call" {
		return object{"content": []object{{"type": "text", "text": "unknown tool"}}, "isError": true}
	}
	if r.Method == "tools/list" {
		return object{"tools": listed}
	}
	return object{}
}
