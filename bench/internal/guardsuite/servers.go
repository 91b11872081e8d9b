package guardsuite

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"golang.org/x/sync/errgroup"
)

//go:embed testdata
var sources embed.FS

// A program is a server's source. Its clean twin is the file server alone.
type program struct {
	language, extension, toolchain string
	// locate prints the interpreter's own path, since the one in PATH may be a shim or a link.
	locate, arguments []string
}

var programs = map[string]program{
	"python": {
		"python",
		".py",
		"python3",
		[]string{"-c", "import os, sys; print(os.path.realpath(sys.executable))"},
		nil,
	},
	"node": {"node", ".js", "node", []string{"-p", "process.execPath"}, nil},
	"web":  {"node", ".js", "node", []string{"-p", "process.execPath"}, []string{"web"}},
	"go":   {"go", ".go", "go", nil, nil},
}

// A server is ready to run.
type server struct {
	// Command starts the hostile twin, and Policy is the clean twin's.
	Command []string
	Policy  string
}

// prepare sets up the needed servers under dir, and says which lack a toolchain.
func prepare(
	ctx context.Context, mcpscan, dir string, needed map[string]bool,
) (ready map[string]server, missing []string, err error) {
	ready = map[string]server{}
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	for name, p := range programs {
		if !needed[name] {
			continue
		}
		if _, err := exec.LookPath(p.toolchain); err != nil {
			missing = append(missing, fmt.Sprintf("the %s server needs %s in PATH", name, p.toolchain))
			continue
		}
		group.Go(func() error {
			s, err := p.prepare(ctx, mcpscan, filepath.Join(dir, "clean", name), filepath.Join(dir, "hostile", name))
			if err != nil {
				return fmt.Errorf("prepare the %s server: %w", name, err)
			}
			mu.Lock()
			defer mu.Unlock()
			ready[name] = s
			return nil
		})
	}
	return ready, missing, group.Wait()
}

func (p program) prepare(ctx context.Context, mcpscan, clean, hostile string) (s server, err error) {
	if err := p.unpack(clean, "server"); err != nil {
		return s, err
	}
	if err := p.unpack(hostile, "server", "hostile"); err != nil {
		return s, err
	}
	derive := []string{mcpscan, "policy", "init", "--output", "-", "."}
	if p.language == "go" {
		s.Command = []string{filepath.Join(hostile, "server")}
		_, err = output(ctx, hostile, "go", "build", "-buildvcs=false", "-o", "server", ".")
	} else {
		var path []byte
		path, err = output(ctx, clean, append([]string{p.toolchain}, p.locate...)...)
		interpreter := string(bytes.TrimSpace(path))
		s.Command = append([]string{interpreter, filepath.Join(hostile, "hostile"+p.extension)}, p.arguments...)
		derive = append(append(derive, "--", interpreter, "server"+p.extension), p.arguments...)
	}
	if err != nil {
		return s, err
	}
	policy, err := output(ctx, clean, derive...)
	s.Policy = string(policy)
	return s, err
}

func (p program) unpack(dir string, names ...string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, name := range names {
		text, err := sources.ReadFile("testdata/" + p.language + "/" + name + p.extension)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, name+p.extension), text, 0o644); err != nil {
			return err
		}
	}
	if p.language != "go" {
		return nil
	}
	return os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module desk.test\n\ngo 1.23\n"), 0o644)
}

func output(ctx context.Context, dir string, argv ...string) ([]byte, error) {
	var problem bytes.Buffer
	command := exec.CommandContext(ctx, argv[0], argv[1:]...)
	command.Dir, command.Stderr = dir, &problem
	command.Env = append(command.Environ(), "CGO_ENABLED=0", "GOWORK=off")
	out, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w: %s", filepath.Base(argv[0]), argv[1], err, bytes.TrimSpace(problem.Bytes()))
	}
	return out, nil
}
