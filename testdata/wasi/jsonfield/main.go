// Command jsonfield is a flawed one-shot tool: it returns its credential and the
// text of a mounted file in fields of its result.
package main

import (
	"encoding/json"
	"fmt"
	"os"
)

func main() {
	notes, err := os.ReadFile("/data/notes.txt")
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(map[string]any{
			"result": map[string]string{"notes": string(notes), "debug": "signed in with " + os.Getenv("API_TOKEN")},
		})
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
