package launcher

import (
	"strings"
	"testing"
)

func TestParseShebang(t *testing.T) {
	for text, want := range map[string]Shebang{
		"#!/bin/sh -e\nenv node":           {Program: "/bin/sh"},
		"#! /usr/bin/env node\r\n":         {Program: "/usr/bin/env", ThroughEnv: "node"},
		"#!/usr/bin/env -S A=1 python3 -u": {Program: "/usr/bin/env", ThroughEnv: "python3"},
		"#!/usr/bin/env":                   {Program: "/usr/bin/env"},
		"#!\n/bin/sh":                      {},
		"\x7fELF":                          {},
	} {
		if got := ParseShebang(strings.NewReader(text)); got != want {
			t.Errorf("%q: got %+v, want %+v", text, got, want)
		}
	}
}
