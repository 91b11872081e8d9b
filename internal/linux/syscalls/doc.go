// Package syscalls says which Linux system calls are watched and what each one
// means. Both native engines work from its table and its decoder, so they give
// the same events.
package syscalls
