package session

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// installTimeout bounds all of a package's install scripts together.
const installTimeout = time.Minute

// asNPM runs a script as npm would: in its package, with the installed programs and npm's
// own node-gyp at hand. That is told to use node's own headers, since it cannot download any.
const asNPM = `cd "$1" || exit
prefix=$(dirname "$(dirname "$(command -v node)")")
modules=$prefix/lib/node_modules/npm/node_modules
export npm_config_nodedir="$prefix" npm_config_node_gyp="$modules/node-gyp/bin/node-gyp.js" INIT_CWD="$2"
PATH="$1/node_modules/.bin:$2/node_modules/.bin:$modules/@npmcli/run-script/lib/node-gyp-bin:$PATH"
exec /bin/sh -c "$0"`

// install runs the scripts that fetching the package left out. Each sandbox needs what they write.
func (s *Session) install(ctx context.Context) {
	scripts := s.Pool.Target.Install
	if len(scripts) == 0 || !s.Pool.Engine.Capabilities().Processes {
		return
	}
	defer s.Phase(trace.Install)()
	limited, cancel := context.WithTimeout(ctx, installTimeout)
	defer cancel()
	for _, script := range scripts {
		gap := s.runScript(limited, script)
		gap.What = fmt.Sprintf("the rest of the %s script of %s", script.Event, script.Package)
		if gap.Why != "" && ctx.Err() == nil {
			s.Pool.Recorder.Gap(gap)
		}
	}
}

// runScript says why the script did not run to its end, if it did not.
func (s *Session) runScript(ctx context.Context, script target.Script) trace.Gap {
	_, env := s.Pool.World.Command()
	running, err := s.Sandbox.Start(ctx, engine.Command{
		Argv:   []string{"/bin/sh", "-c", asNPM, script.Command, script.Dir, s.Pool.Target.Project},
		Env:    append(env, "npm_lifecycle_event="+script.Event, "npm_package_name="+script.Package),
		Stderr: io.Discard,
	})
	if err != nil {
		return trace.Gap{Why: err.Error(), Serious: true}
	}
	defer s.drain()
	defer running.Kill()
	_ = running.Stdin().Close() // It may have ended already.
	go func() { _, _ = io.Copy(io.Discard, running.Stdout()) }()
	select {
	case <-running.Done():
	case <-ctx.Done():
		return trace.Gap{Why: "the install scripts took over " + installTimeout.String(), Serious: true}
	}
	if running.Status() == engine.Succeeded {
		return trace.Gap{}
	}
	// A failed build leaves both binding.gyp and the addon's code unexamined.
	why := "it failed in the sandbox (" + running.Status() + "), which has no network"
	return trace.Gap{Why: why, Serious: script.BuildsAddon}
}
