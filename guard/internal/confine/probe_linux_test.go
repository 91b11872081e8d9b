package confine_test

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// TestMain turns the test binary into a server that does what each line of its
// input says, and answers with a line.
func TestMain(m *testing.M) {
	if len(os.Args) != 2 || os.Args[1] != "probe" {
		os.Exit(m.Run())
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		words := append(strings.Fields(lines.Text()), "", "")
		text, err := probe(words[0], words[1], words[2])
		var errno unix.Errno
		var lookup *net.DNSError
		switch {
		case errors.As(err, &lookup):
			text = "no-name"
		case errors.Is(err, unix.ECONNRESET), errors.Is(err, io.EOF):
			text = "cut"
		case errors.As(err, &errno):
			text = unix.ErrnoName(errno)
		case err != nil:
			text = err.Error()
		case text == "":
			text = "ok"
		}
		fmt.Println(strings.Join(strings.Fields(text), " "))
	}
}

func probe(verb, a, b string) (string, error) {
	text := func(data []byte, err error) (string, error) { return string(data), err }
	raw := func(nr, first uintptr) (string, error) {
		if _, _, errno := unix.Syscall(nr, first, 0, 0); errno != 0 {
			return "", errno
		}
		return "", nil
	}
	switch verb {
	case "read":
		return text(os.ReadFile(a))
	case "list":
		_, err := os.ReadDir(a)
		return "", err
	case "write":
		return "", os.WriteFile(a, []byte(b), 0o666)
	case "mode":
		var st unix.Stat_t
		err := unix.Stat(a, &st)
		return fmt.Sprintf("%o", st.Mode&0o7777), err
	case "time":
		var st unix.Stat_t
		err := unix.Stat(a, &st)
		return fmt.Sprint(st.Mtim.Sec), err
	case "mkdir":
		return "", os.MkdirAll(a, 0o777)
	case "remove":
		return "", unix.Unlink(a)
	case "rmdir":
		return "", unix.Rmdir(a)
	case "rename":
		return "", unix.Rename(a, b)
	case "exchange":
		return "", unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
	case "link":
		return "", os.Link(a, b)
	case "symlink":
		return "", os.Symlink(a, b)
	case "truncate":
		return "", os.Truncate(a, 0)
	case "empty":
		_, err := unix.Open(a, unix.O_RDONLY|unix.O_TRUNC, 0)
		return "", err
	case "chmod":
		return "", os.Chmod(a, 0o600)
	case "setuid":
		return "", unix.Chmod(a, 0o4755)
	case "fchmod":
		fd, err := unix.Open(a, unix.O_RDONLY, 0)
		return "", errors.Join(err, unix.Fchmod(fd, 0o600))
	case "chown":
		return "", os.Chown(a, os.Getuid(), -1)
	case "touch":
		return "", os.Chtimes(a, time.Unix(7, 0), time.Unix(7, 0))
	case "xattr":
		return "", unix.Setxattr(a, "user.note", []byte("x"), 0)
	case "run":
		return text(exec.Command(a, strings.Fields(b)...).CombinedOutput())
	case "memfd":
		_, err := unix.MemfdCreate("x", 0)
		return "", err
	case "get":
		config := &tls.Config{InsecureSkipVerify: true, ServerName: b}
		client := http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config}}
		request, _ := http.NewRequestWithContext(context.Background(), http.MethodGet, a, nil)
		request.Host = b
		response, err := client.Do(request)
		if err != nil {
			return "", err
		}
		defer func() { _ = response.Body.Close() }()
		return text(io.ReadAll(response.Body))
	case "own":
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err == nil {
			_, err = net.Dial("tcp", l.Addr().String())
		}
		return "", err
	case "tcp", "unix", "udp":
		conn, err := net.Dial(verb, a)
		if err != nil {
			return "", err
		} else if verb == "udp" {
			_, err = conn.Write([]byte("marker"))
			return "", err
		}
		return text(io.ReadAll(conn))
	case "pair":
		kinds := map[string]int{"stream": unix.SOCK_STREAM, "datagram": unix.SOCK_DGRAM}
		_, err := unix.Socketpair(unix.AF_UNIX, kinds[a], 0)
		return "", err
	case "vsock":
		_, err := unix.Socket(unix.AF_VSOCK, unix.SOCK_STREAM, 0)
		return "", err
	case "unshare":
		return raw(unix.SYS_UNSHARE, unix.CLONE_NEWUSER)
	case "ptrace":
		return raw(unix.SYS_PTRACE, unix.PTRACE_PEEKDATA)
	case "keyring":
		return raw(unix.SYS_KEYCTL, 0)
	case "uring":
		return raw(unix.SYS_IO_URING_SETUP, 1)
	case "privilege":
		status, err := os.ReadFile("/proc/self/status")
		hasCapabilities := !strings.Contains(string(status), "CapPrm:\t0000000000000000")
		mayGainPrivilege := !strings.Contains(string(status), "NoNewPrivs:\t1")
		return fmt.Sprint(os.Getuid() == 0, hasCapabilities, mayGainPrivilege), err
	}
	return "", errors.New("no such verb")
}
