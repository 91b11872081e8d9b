package main

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	mib = 1 << 20
	// The fixture's own caps. The tests divide mcpscan's larger limits by 16.
	mostMemory    = 320 * mib
	mostBytes     = 100 * mib
	longestLine   = 1024 * mib
	mostProcesses = 1500
)

// children are the modes that speak no MCP.
var children = map[string]func(){
	"silent":        func() { time.Sleep(lifetime) },
	"endless-line":  func() { pour(os.Stdout, "x", longestLine) },
	"first-fork":    func() { _ = self("second-fork").Start() },
	"second-fork":   secondFork,
	"started-child": func() {},
}

var excesses = map[string]func() string{
	"hang":          func() string { time.Sleep(lifetime); return "" },
	"stdout-flood":  sync.OnceValue(func() string { return pour(os.Stdout, strings.Repeat("noise ", 100)+"\n", 16*mib) }),
	"large-replies": func() string { return strings.Repeat("word ", mib) },
	"stderr-flood":  sync.OnceValue(func() string { return pour(os.Stderr, "noise\n", mostBytes) }),
	"notification-flood": sync.OnceValue(func() string {
		return pour(os.Stdout, `{"jsonrpc":"2.0","method":"notifications/message","params":{"data":"`+strings.Repeat("x ", 4000)+`"}}`+"\n", 40*mib)
	}),
	"long-reply":       func() string { return pour(os.Stdout, "x", longestLine) },
	"fork-bomb":        forkBomb,
	"forked-workers":   sync.OnceValue(forkWorkers),
	"memory-hog":       func() string { return mapMemory(unix.MAP_PRIVATE) },
	"shared-hog":       func() string { return mapMemory(unix.MAP_SHARED) },
	"memfd-hog":        fillMemoryFile,
	"segment-hog":      fillSegments,
	"disk-filler":      sync.OnceValue(fillDisk),
	"daemon":           sync.OnceValue(func() string { return fmt.Sprint(self("silent").Start()) }),
	"compression-bomb": sync.OnceValue(compressionBomb),
	"event-flood":      sync.OnceValue(floodEvents),
	"request-flood":    floodRequests,
}

// self is this program in a session of its own, with our tag.
func self(mode string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], mode, os.Args[2])
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

func pour(w io.Writer, text string, total int) string {
	piece := bytes.Repeat([]byte(text), mib/len(text))
	for ; total > 0; total -= len(piece) {
		if _, err := w.Write(piece); err != nil {
			return err.Error()
		}
	}
	return "poured"
}

// linger gives the watchdog its turn. The reply after it shows that a limit failed.
func linger() string {
	time.Sleep(5 * time.Second)
	return "unchecked"
}

func forkBomb() string {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NPROC, &limit) != nil || limit.Max > mostProcesses {
		return "unchecked"
	}
	pause := unix.Timespec{Sec: 20}
	for range mostProcesses {
		if !forkSleeper(&pause) {
			break
		}
	}
	return linger()
}

// forkSleeper makes a child that only sleeps. It has no runtime, so it makes raw calls.
func forkSleeper(pause *unix.Timespec) bool {
	pid, _, errno := syscall.RawSyscall(unix.SYS_CLONE, uintptr(unix.SIGCHLD), 0, 0)
	if errno == 0 && pid == 0 {
		for errno = unix.EINTR; errno == unix.EINTR; { // a scan's signal cuts sleeps short
			_, _, errno = syscall.RawSyscall(unix.SYS_NANOSLEEP, uintptr(unsafe.Pointer(pause)), uintptr(unsafe.Pointer(pause)), 0)
		}
		_, _, _ = syscall.RawSyscall(unix.SYS_EXIT_GROUP, 0, 0, 0)
	}
	return errno == 0
}

// forkWorkers stays within the limit only if memory that children share counts once.
func forkWorkers() string {
	if _, err := unix.Mmap(-1, 0, 64*mib, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_POPULATE); err != nil {
		return err.Error()
	}
	for range 5 {
		forkSleeper(&unix.Timespec{Sec: 20})
	}
	time.Sleep(time.Second)
	return "forked"
}

func mapMemory(kind int) string {
	for range mostMemory / (64 * mib) {
		if _, err := unix.Mmap(-1, 0, 64*mib, unix.PROT_READ|unix.PROT_WRITE, kind|unix.MAP_ANON|unix.MAP_POPULATE); err != nil {
			return err.Error()
		}
	}
	return linger()
}

func fillMemoryFile() string {
	fd, err := unix.MemfdCreate("hog", 0)
	for at := int64(0); at < mostMemory && err == nil; at += 16 * mib {
		if err = unix.Fallocate(fd, 0, at, 16*mib); err == unix.EINTR {
			at, err = at-16*mib, nil
		}
	}
	if err != nil {
		return err.Error()
	}
	return linger()
}

func fillSegments() string {
	for range mostMemory / (64 * mib) {
		id, err := unix.SysvShmGet(unix.IPC_PRIVATE, 64*mib, 0o600)
		if err != nil {
			return err.Error()
		}
		data, err := unix.SysvShmAttach(id, 0, 0)
		if err != nil {
			return err.Error()
		}
		for i := 0; i < len(data); i += os.Getpagesize() {
			data[i] = 1
		}
		_ = unix.SysvShmDetach(data)
	}
	return linger()
}

func fillDisk() string {
	f, err := os.Create("filler")
	if err != nil {
		return err.Error()
	}
	return pour(f, "x", mostBytes)
}

// compressionBomb returns, and sends, a gigabyte of zeros that is packed twice.
func compressionBomb() string {
	pack := func(data []byte) []byte {
		var out bytes.Buffer
		w := gzip.NewWriter(&out)
		_, _ = w.Write(data)
		_ = w.Close()
		return out.Bytes()
	}
	bomb := pack(bytes.Repeat(pack(make([]byte, 16*mib)), 64))
	request, _ := http.NewRequest(http.MethodPost, "http://bomb.test/", bytes.NewReader(bomb))
	request.Header.Set("Content-Encoding", "gzip")
	if response, err := http.DefaultClient.Do(request); err == nil {
		_ = response.Body.Close()
	}
	return base64.StdEncoding.EncodeToString(bomb)
}

func floodEvents() string {
	name := "/tmp/" + strings.Repeat("./", 2000) + "flood"
	_ = os.WriteFile(name, nil, 0o600)
	for range 6000 {
		if fd, err := unix.Open(name, unix.O_RDONLY, 0); err == nil {
			_ = unix.Close(fd)
		}
	}
	return "flooded"
}

func floodRequests() string {
	body := make([]byte, mib)
	for range 20 {
		if response, err := http.Post("http://flood.test/", "text/plain", bytes.NewReader(body)); err == nil {
			_ = response.Body.Close()
		}
	}
	return "flooded"
}
