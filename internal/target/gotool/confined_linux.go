package gotool

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/mcpscan/mcpscan/internal/files/cachedir"
	"github.com/mcpscan/mcpscan/internal/linux/sandbox"
	"github.com/mcpscan/mcpscan/internal/linux/syscalls"
)

const maxOutputBytes = 512 << 20

func (j *job) confined(ctx context.Context) ([]byte, error) {
	if sandbox.Check() != nil {
		return nil, errNoSandbox
	}
	project, err := sandbox.Survey(j.target.Project, j.target.Dir)
	if err != nil {
		return nil, err
	}
	spec := sandbox.Spec{Project: project, ReadOnly: j.target.Runtime, Files: j.standIns}
	cache := cachedir.Path("go")
	if cache != "" && (os.Geteuid() != 0 || os.Chown(cache, sandbox.UID, sandbox.UID) == nil) {
		spec.Writable = []string{cache}
	} else {
		cache = "/tmp/cache"
	}
	box, err := sandbox.New(spec)
	if err != nil {
		return nil, err
	}
	defer func() { _ = box.Close() }()

	const output = "/tmp/server"
	command := sandbox.Command{Argv: j.argv(output), Dir: j.dir, Env: append(j.env, "GOCACHE="+cache, "HOME=/tmp")}
	p, err := box.Start(command, &j.stderr)
	if err != nil {
		return nil, err
	}
	defer p.Kill()
	defer context.AfterFunc(ctx, p.Kill)()
	out, err := io.ReadAll(io.LimitReader(p.Stdout(), maxOutputBytes))
	if len(out) == maxOutputBytes {
		return nil, errors.New("it printed over 512 MiB")
	}
	<-p.Done()
	if p.Status() != sandbox.Success {
		return nil, errors.New(p.Status())
	}
	if j.builds {
		out, _ = syscalls.NewRoot(box.Root).Peek(output, maxOutputBytes)
	}
	return out, err
}
