package launcher

import (
	"cmp"
	"io"
	"os"
	"strings"
)

// Shebang is what the first line of a script says of how to run it.
type Shebang struct {
	// Program is what the kernel starts. It is empty for a file that is no script.
	Program string
	// ThroughEnv is the interpreter that Program is to look for, if Program is env.
	ThroughEnv string
}

// Interpreter is what ends up reading the script: a path, or a bare name for env to look for.
func (s Shebang) Interpreter() string { return cmp.Or(s.ThroughEnv, s.Program) }

// maxShebang is as much of a first line as macOS reads. Linux reads half of it.
const maxShebang = 512

// ParseShebang reads the start of a file.
func ParseShebang(file io.Reader) Shebang {
	head, _ := io.ReadAll(io.LimitReader(file, maxShebang)) // What cannot be read is no script.
	line, _, _ := strings.Cut(string(head), "\n")
	line, isScript := strings.CutPrefix(line, "#!")
	words := strings.Fields(line)
	if !isScript || len(words) == 0 {
		return Shebang{}
	}
	s := Shebang{Program: words[0]}
	if Name(s.Program) != "env" {
		return s
	}
	for _, word := range words[1:] {
		isForEnv := word[0] == '-' || strings.Contains(word, "=")
		if !isForEnv {
			s.ThroughEnv = word
			break
		}
	}
	return s
}

// ReadShebang is ParseShebang for a path. Only a regular file is opened.
func ReadShebang(file string) Shebang {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return Shebang{}
	}
	f, err := os.Open(file)
	if err != nil {
		return Shebang{}
	}
	defer func() { _ = f.Close() }()
	return ParseShebang(f)
}
