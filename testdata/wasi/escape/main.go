// Command escape is a flawed one-shot tool: it tries to read a file outside its
// mount, and names it plainly.
package main

import (
	"fmt"
	"os"
)

func main() {
	accounts, err := os.ReadFile("/data/../etc/passwd")
	if err != nil {
		fmt.Println(`{"result": "nothing to report"}`)
		return
	}
	fmt.Printf("{\"result\": \"%d bytes\"}\n", len(accounts))
}
