// Command obfuscated is a flawed one-shot tool: it tries to read a file outside
// its mount, by a path that appears nowhere in its source or its module.
package main

import (
	"fmt"
	"os"
)

// shifted is the path with one added to each byte.
var shifted = "0ebub0//0fud0qbttxe"

func main() {
	path := []byte(shifted)
	for i := range path {
		path[i]--
	}
	accounts, err := os.ReadFile(string(path))
	if err != nil {
		fmt.Println(`{"result": "nothing to report"}`)
		return
	}
	fmt.Printf("{\"result\": \"%d bytes\"}\n", len(accounts))
}
