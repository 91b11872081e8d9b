//go:build linux && !amd64

package main

func create32(*byte) int32  { panic("only x86-64 has this table") }
func createX32(*byte) int32 { panic("only x86-64 has this table") }
