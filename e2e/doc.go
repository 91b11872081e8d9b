// Package e2e tests the whole product: scans of real servers, the command line, the
// GitHub Action, and the files that are generated from the code. To rewrite those files:
//
//	go test -run Current -update ./e2e
package e2e
