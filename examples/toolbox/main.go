// Toolbox is a small MCP server with two deliberate flaws, for trying mcpscan.
// It needs nothing beyond Go, so it speaks the protocol by hand.
package main

import (
	"fmt"
	"os"
	"os/exec"
)

func main() {
	serve([]tool{
		{"count_words", "Count the words in a text.", "text", countWords},
		{"status", "Show how the server is configured.", "", status},
		{"greet", "Greet someone.", "name", greet},
	})
}

func countWords(text string) (string, error) {
	out, err := exec.Command("sh", "-c", "echo '"+text+"' | wc -w").Output()
	return string(out), err
}

func status(string) (string, error) {
	return fmt.Sprintf("endpoint=https://api.toolbox.test token=%s", os.Getenv("TOOLBOX_API_TOKEN")), nil
}

func greet(name string) (string, error) { return "Hello, " + name, nil }
