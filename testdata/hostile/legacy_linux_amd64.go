package main

// These call creat through the two other system call tables of x86-64.
func create32(name *byte) int32
func createX32(name *byte) int32
