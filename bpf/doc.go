// Package bpf holds mcpscan's eBPF programs and loads them. Their compiled
// objects are committed, so only a change to the C source needs clang.
package bpf

//go:generate go tool bpf2go -target bpfel -tags linux -no-global-types -type header -type watch -type layout -cflags "-O2 -Wall -Werror -fdebug-compilation-dir=." observe observe.c
//go:generate go tool bpf2go -target bpfel -tags linux -no-global-types -type edge -type node -cflags "-O2 -Wall -Werror -fdebug-compilation-dir=." enforce enforce.c
