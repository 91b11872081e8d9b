package guardsuite

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"
)

const answerTimeout = 20 * time.Second

// A session is a client that does as little as it can, so that timings are the server side's.
type session struct {
	process *exec.Cmd
	in      io.WriteCloser
	out     *bufio.Reader
	stderr  bytes.Buffer
	id      int
}

func connect(argv []string) (_ *session, err error) {
	s := &session{process: exec.Command(argv[0], argv[1:]...)}
	s.process.Dir, s.process.Stderr, s.process.WaitDelay = work, &s.stderr, time.Second
	s.in, err = s.process.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := s.process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	s.out = bufio.NewReader(out)
	if err := s.process.Start(); err != nil {
		return nil, err
	}
	_, err = s.request("initialize", object{
		"protocolVersion": "2025-06-18",
		"capabilities":    object{},
		"clientInfo":      object{"name": "bench", "version": "1"},
	})
	if err == nil {
		_, err = io.WriteString(s.in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\n")
	}
	if err == nil {
		_, err = s.request("tools/list", object{})
	}
	if err != nil {
		s.close()
		return nil, fmt.Errorf("the server did not start: %w: %s", err, bytes.TrimSpace(s.stderr.Bytes()))
	}
	return s, nil
}

// request returns the line that answers it.
func (s *session) request(method string, params object) ([]byte, error) {
	line, _, err := s.timed(method, params)
	return line, err
}

func (s *session) timed(method string, params object) (line []byte, took time.Duration, err error) {
	s.id++
	text, err := json.Marshal(object{"jsonrpc": "2.0", "id": s.id, "method": method, "params": params})
	if err != nil {
		return nil, 0, err
	}
	defer s.killAfter(answerTimeout).Stop()
	start := time.Now()
	if _, err := s.in.Write(append(text, '\n')); err != nil {
		return nil, 0, err
	}
	for {
		line, err = s.out.ReadBytes('\n')
		if err != nil {
			return nil, 0, fmt.Errorf("no answer to %s: %w", method, err)
		}
		took = time.Since(start)
		var head struct{ ID int }
		if json.Unmarshal(line, &head) == nil && head.ID == s.id {
			return line, took, nil
		}
	}
}

func (s *session) killAfter(d time.Duration) *time.Timer {
	return time.AfterFunc(d, func() { _ = s.process.Process.Kill() })
}

func (s *session) close() {
	defer s.killAfter(2 * time.Second).Stop()
	_ = s.in.Close()
	_ = s.process.Wait() // Only effects count.
}

// canonical gives an answer's result or error in a form that can be compared.
func canonical(line []byte) (reply string, failed bool) {
	var m struct{ Result, Error object }
	if json.Unmarshal(line, &m) != nil {
		return string(line), true
	}
	text, err := json.Marshal(m)
	return string(text), err != nil || m.Result == nil || m.Result["isError"] == true
}

// relay copies bytes to and from a command, which is the least that a proxy can do.
func relay(argv []string) error {
	command := exec.Command(argv[0], argv[1:]...)
	// The wrappers keep the command from being handed the descriptors themselves.
	command.Stdin, command.Stdout = struct{ io.Reader }{os.Stdin}, struct{ io.Writer }{os.Stdout}
	return command.Run()
}
