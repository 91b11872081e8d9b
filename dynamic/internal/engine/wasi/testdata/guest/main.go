// Command guest does what each line of its standard input says, and answers
// with one line.
package main

import (
	"bufio"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

var (
	held *os.File
	kept [][]byte
)

func main() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		words := append(strings.Fields(lines.Text()), "", "")
		answer, err := do(words[0], words[1], words[2])
		if err != nil {
			answer = "error: " + err.Error()
		}
		fmt.Println(answer)
	}
	fmt.Fprint(os.Stderr, "bye")
}

func do(verb, a, b string) (any, error) {
	n, _ := strconv.Atoi(a)
	switch verb {
	case "read":
		data, err := os.ReadFile(a)
		return string(data), err
	case "openat": // on descriptor 3, with the path as it is
		fd, err := syscall.Openat(3, a, syscall.O_RDONLY, 0)
		data := make([]byte, 64)
		if err == nil {
			n, err = syscall.Read(fd, data)
		}
		return string(data[:n]), err
	case "write":
		return "ok", os.WriteFile(a, []byte(b), 0o644)
	case "temp":
		f, err := os.CreateTemp("/tmp", "")
		if err == nil {
			_, err = f.WriteString(a)
		}
		return "ok", err
	case "hold":
		var err error
		held, err = os.OpenFile(a, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
		return "ok", err
	case "append":
		_, err := held.WriteString(a)
		return "ok", err
	case "fill":
		return "ok", os.WriteFile(b, make([]byte, n<<20), 0o644)
	case "list":
		entries, err := os.ReadDir(a)
		var names []string
		for _, e := range entries {
			names = append(names, e.Name())
		}
		return strings.Join(names, " "), err
	case "real":
		return filepath.EvalSymlinks(a)
	case "mkdir":
		return "ok", os.MkdirAll(a, 0o755)
	case "remove":
		return "ok", os.RemoveAll(a)
	case "rename":
		return "ok", os.Rename(a, b)
	case "symlink":
		return "ok", os.Symlink(a, b)
	case "link":
		return "ok", os.Link(a, b)
	case "stats":
		for range n {
			_, _ = os.Stat("/data")
		}
	case "env":
		return strings.Join(os.Environ(), " "), nil
	case "now":
		return time.Now().Unix(), nil
	case "random":
		return rand.Text(), nil
	case "later":
		time.AfterFunc(time.Millisecond, func() { fmt.Println(a) })
	case "allocate":
		kept = append(kept, make([]byte, n<<20))
	case "exit":
		os.Exit(n)
	case "sleep":
		fmt.Println("ok")
		time.Sleep(time.Hour)
	case "block":
		_ = syscall.SetNonblock(0, false)
	case "spin":
		for fmt.Println("ok"); ; {
		}
	case "flood":
		for {
			fmt.Println("ok")
		}
	}
	return "ok", nil
}
