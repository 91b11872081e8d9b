package mcpscan_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mcpscan/mcpscan"
	"github.com/mcpscan/mcpscan/rules"
)

// This only reads the server, so it works on any machine. Leave out Engine to run its tools too.
func ExampleScan() {
	report, err := mcpscan.Scan(context.Background(), mcpscan.Options{Target: "examples/toolbox", Engine: "none"})
	if err != nil {
		log.Fatal(err)
	}
	for _, why := range report.Incomplete {
		fmt.Println("incomplete:", why)
	}
	for _, f := range report.Findings {
		if f.Severity >= rules.High {
			fmt.Println(f.Severity, f.Rule, "in", f.Tool)
		}
	}
	// Output:
	// critical command-injection in count_words
	// high secret-exposure in status
}
