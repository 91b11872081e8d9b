// Command prompt is a flawed one-shot tool: it puts its credential and the text
// of a mounted file into a prompt.
package main

import (
	"fmt"
	"os"
	"strings"
)

func main() {
	notes, err := os.ReadFile("/data/notes.txt")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	text := strings.Join(strings.Fields(string(notes)), " ")
	fmt.Printf("PROMPT: Using the key %s, summarise these notes: %s\n", os.Getenv("API_TOKEN"), text)
}
