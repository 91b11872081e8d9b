package guard

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/kballard/go-shellquote"

	"github.com/mcpscan/mcpscan/guard/internal/screen"
	"github.com/mcpscan/mcpscan/internal/policy/audit"
	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/internal/text/words"
)

// journal is all that the guard writes for people: the log and standard error.
type journal struct {
	name, policy string
	file         *os.File
	log          *audit.Log
	secrets      *screen.Secrets
	// redacts is set when the server's standard error is screened.
	redacts bool

	mu     sync.Mutex
	stderr io.Writer
	// recent holds the first events, for Check.
	recent []audit.Event
}

const maxRecent = 1000

func stateDir() (string, error) {
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	if runtime.GOOS == "windows" {
		return os.UserCacheDir()
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state"), err
}

// serverName is fit for a file's name.
func (s *session) serverName() string {
	name := strings.Join(words.Of(s.policy.Name), "-")
	return cmp.Or(strings.ToValidUTF8(name[:min(len(name), 100)], ""), "server")
}

func openJournal(s *session, secrets *screen.Secrets) (j *journal, err error) {
	j = &journal{
		name:    s.Log,
		policy:  s.Policy,
		secrets: secrets,
		stderr:  s.Stderr,
		redacts: slices.Contains(s.Layers, audit.Arguments) && !s.Audit,
	}
	if j.name == "" {
		dir, err := stateDir()
		if err != nil {
			return nil, fmt.Errorf("the log has no default place: %w; pass --log FILE", err)
		}
		j.name = filepath.Join(dir, "mcpscan", s.serverName()+".jsonl")
	}
	j.name = s.absolute(j.name)
	if screen.Resolve(j.name) == screen.Resolve(s.Policy) {
		return nil, errors.New("--log names the policy: give it a file of its own")
	}
	err = os.MkdirAll(filepath.Dir(j.name), 0o700)
	if err == nil {
		j.file, err = os.OpenFile(j.name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	}
	if err != nil {
		return nil, fmt.Errorf("the log cannot be written: %w; pass another --log FILE", err)
	}
	j.log, secrets.Notice = audit.NewLog(j.file, cmp.Or(s.policy.Name, s.serverName())), j.notice
	return j, nil
}

func (j *journal) close() { _ = j.file.Close() } // each line was written whole

func (j *journal) write(text []byte) {
	j.mu.Lock()
	defer j.mu.Unlock()
	_, _ = j.stderr.Write(text) // There is nowhere else to say so.
}

func (j *journal) notice(text string) { j.write([]byte("mcpscan guard: " + safe.Line(text) + "\n")) }

func describe(e audit.Event) string {
	text := e.Rule + " " + safe.Clip(e.Resource, 300)
	if e.Tool != "" && e.Tool != e.Resource {
		text += " for " + safe.Clip(e.Tool, 100)
	}
	return text
}

func (j *journal) add(e audit.Event) audit.Event {
	e.Tool, e.Resource = j.secrets.Redact(e.Tool), j.secrets.Redact(e.Resource)
	e, err := j.log.Add(e)
	if err != nil {
		j.notice("the log cannot be written: " + err.Error())
	}
	j.notice(fmt.Sprintf("%s %s (event %s in %s)", e.Decision, describe(e), e.ID, j.name))
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.recent) < maxRecent {
		j.recent = append(j.recent, e)
	}
	return e
}

func (j *journal) remedy(e audit.Event) string {
	if e.Rule == audit.Malformed || e.Rule == audit.Operation {
		return "No policy can allow it."
	}
	allow := shellquote.Join("mcpscan", "policy", "allow", e.ID,
		"--log", j.name, "--policy", j.policy, "--reason", "TEXT")
	return "The user can allow it, and then restart the server: " + allow
}

// pass shows a line that the server wrote.
func (j *journal) pass(line []byte) {
	if j.redacts {
		line = []byte(j.secrets.Redact(string(line)))
	}
	j.write(line)
}

// copy passes the server's standard error on, a line or a private key at a time.
func (j *journal) copy(r io.Reader) {
	const longest = 64 << 10
	var held []byte
	for lines := bufio.NewReaderSize(r, longest); ; {
		line, err := lines.ReadSlice('\n')
		held = append(held, line...)
		keyIsOpen := bytes.Count(held, []byte("PRIVATE KEY-----")) == 1 && bytes.Contains(held, []byte("-----BEGIN "))
		// After its first line, a key has no spaces.
		fitsKey := len(held) == len(line) || !bytes.Contains(line, []byte(" "))
		inKey := keyIsOpen && fitsKey
		if err != nil || !inKey || len(held) >= longest {
			j.pass(held)
			held = held[:0]
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
	}
}
