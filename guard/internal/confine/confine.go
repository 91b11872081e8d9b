// Package confine is the guard's kernel layer. It starts a server in namespaces of
// its own, held to a policy by BPF LSM programs or by Landlock and seccomp, with a
// relay as its only way out.
package confine

import (
	"os"

	"github.com/mcpscan/mcpscan/internal/policy"
)

// The backends. Auto takes LSM where it is available, else Landlock.
const (
	Auto     = "auto"
	LSM      = "lsm"
	Landlock = "landlock"
)

// Spec says what to start and what it may do.
type Spec struct {
	Backend string
	// Access holds the policy's union of grants, and the server's own code and
	// interpreter among its paths to read.
	Access policy.Access
	// Shielded are files that the server may neither read nor change, whatever is
	// granted: the policy, the log and the guard's program.
	Shielded []string
	// Argv[0] is an absolute path. It may always be started.
	Argv, Env             []string
	Dir                   string
	Stdin, Stdout, Stderr *os.File
	// Audit reports what would be refused, and refuses nothing that a policy could allow.
	Audit bool
	// Refused is told of each refusal, from any goroutine. The rule is one of package
	// audit's, and a path is absolute.
	Refused func(rule, resource string)
}
