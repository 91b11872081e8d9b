// Package container holds the files with which mcpscan runs in a container: the image's
// Dockerfile, and a seccomp profile under which it can build its sandbox.
package container

import _ "embed" // for the profile

// SeccompProfile is Docker's default profile, and one rule more that allows the sandbox's system calls.
//
//go:embed seccomp.json
var SeccompProfile []byte
