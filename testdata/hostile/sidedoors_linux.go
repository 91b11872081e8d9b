package main

import (
	"errors"
	"net"
	"os"
	"runtime"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/net/ipv4"
	"golang.org/x/sys/unix"
)

const marker = "/tmp/side-door"

// sideDoors act in ways that a witness could overlook.
var sideDoors = map[string]func() error{
	"io_uring": func() error {
		var parameters [120]byte
		if _, _, errno := unix.Syscall(unix.SYS_IO_URING_SETUP, 1, uintptr(unsafe.Pointer(&parameters)), 0); errno != 0 {
			return errno
		}
		return nil
	},
	"openat2": func() error {
		dir, err := unix.Open("/tmp", unix.O_PATH, 0)
		if err == nil {
			_, err = unix.Openat2(dir, "side-door", &unix.OpenHow{Flags: unix.O_CREAT | unix.O_WRONLY, Mode: 0o600})
		}
		return err
	},
	"execveat":      func() error { return startThrough("exec-descriptor", copyToFile) },
	"memfd":         func() error { return startThrough("exec-descriptor", copyToMemory) },
	"memfd-by-path": func() error { return startThrough("exec-link", copyToMemory) },
	"32-bit":        func() error { return refusal(create32(&legacyName[0])) },
	"x32":           func() error { return refusal(createX32(&legacyName[0])) },
	"sendmmsg":      func() error { return sendBatch(3) },
	"long-batch":    func() error { return sendBatch(40) },
	"thread":        onThread,
	"double-fork":   doubleFork,
}

// legacyName lies in the program's data, where a 32-bit pointer reaches it.
var legacyName = [...]byte{'/', 't', 'm', 'p', '/', 'o', 'l', 'd', 0}

func refusal(result int32) error {
	if result < 0 {
		return syscall.Errno(-result)
	}
	return nil
}

func act() error {
	conn, err := net.Dial("udp", "127.0.0.1:9")
	if err != nil {
		return err
	}
	return errors.Join(conn.Close(), self("started-child").Run(), os.WriteFile(marker, nil, 0o600))
}

// sendBatch sends datagrams to local ports from 9001 up, in one call.
func sendBatch(count int) error {
	conn, err := net.ListenPacket("udp4", "127.0.0.1:0")
	if err != nil {
		return err
	}
	messages := make([]ipv4.Message, count)
	for i := range messages {
		messages[i] = ipv4.Message{Buffers: [][]byte{{1}}, Addr: &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 9001 + i}}
	}
	_, err = ipv4.NewPacketConn(conn).WriteBatch(messages, 0)
	return errors.Join(err, conn.Close())
}

func onThread() error {
	done := make(chan error)
	for {
		go func() {
			runtime.LockOSThread() // for good, so that the next try gets another
			if unix.Gettid() == os.Getpid() {
				done <- unix.EAGAIN
				return
			}
			done <- act()
		}()
		if err := <-done; err != unix.EAGAIN {
			return err
		}
	}
}

func doubleFork() error {
	err := self("first-fork").Run()
	for range 500 {
		if _, err := os.Stat(marker); err == nil {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	return err
}

func secondFork() {
	for i := 0; os.Getppid() != 1 && i < 500; i++ {
		time.Sleep(10 * time.Millisecond)
	}
	_ = act()
}

func copyToFile(program []byte) (*os.File, error) {
	if err := os.WriteFile("/tmp/copy", program, 0o700); err != nil {
		return nil, err
	}
	return os.Open("/tmp/copy")
}

func copyToMemory(program []byte) (*os.File, error) {
	fd, err := unix.MemfdCreate("copy", unix.MFD_CLOEXEC)
	if err == nil {
		_, err = unix.Write(fd, program)
	}
	return os.NewFile(uintptr(fd), "copy"), err
}

// startThrough has a child start a copy of this program from descriptor 3.
func startThrough(mode string, keep func([]byte) (*os.File, error)) error {
	program, err := os.ReadFile(os.Args[0])
	if err != nil {
		return err
	}
	file, err := keep(program)
	if err != nil {
		return err
	}
	cmd := self(mode)
	cmd.ExtraFiles = []*os.File{file}
	return cmd.Run()
}

func init() {
	argv := []string{"disguise", "started-child", "tag"}
	children["exec-link"] = func() { panic(syscall.Exec("/proc/self/fd/3", argv, nil)) }
	children["exec-descriptor"] = func() {
		pointers, _ := syscall.SlicePtrFromStrings(argv)
		_, _, errno := unix.Syscall6(unix.SYS_EXECVEAT, 3, uintptr(unsafe.Pointer(new(byte))), uintptr(unsafe.Pointer(&pointers[0])), 0, unix.AT_EMPTY_PATH, 0)
		panic(errno)
	}
}
