// Command clean is a one-shot tool with no flaw: it uses its credential and a
// mounted file, and returns only facts about them.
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
	fmt.Printf("{\"words\": %d, \"signedIn\": %t}\n", len(strings.Fields(string(notes))), os.Getenv("API_TOKEN") != "")
}
