// Command mcpscan tells the maintainer of an MCP server what its tools really do.
package main

import (
	"os"

	"github.com/mcpscan/mcpscan/cmd/mcpscan/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr)) }
