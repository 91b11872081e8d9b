package driver

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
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

// install runs the scripts that fetching the package left out. Each sandbox needs
// what they write.
func (s *server) install(ctx context.Context) {
	if len(s.Target.Install) == 0 || s.WASI {
		return
	}
	defer s.phase(trace.Install)()
	limited, cancel := context.WithTimeout(ctx, installTimeout)
	defer cancel()
	for _, script := range s.Target.Install {
		what := fmt.Sprintf("the rest of the %s script of %s", script.Event, script.Package)
		p, err := s.session.Start(limited, engine.Command{
			Argv: []string{"/bin/sh", "-c", asNPM, script.Command, script.Dir, s.Target.Project}, Stderr: io.Discard,
			Env: append(s.environment(), "npm_lifecycle_event="+script.Event, "npm_package_name="+script.Package),
		})
		if err != nil {
			s.gap(what, err.Error(), ctx.Err() == nil)
			continue
		}
		_ = p.Stdin().Close() // it may have ended already
		go func() { _, _ = io.Copy(io.Discard, p.Stdout()) }()
		select {
		case <-p.Done():
			if p.Status() != "exit status 0" {
				// A failed build leaves both binding.gyp and the addon's code unexamined.
				s.gap(what, "it failed in the sandbox ("+p.Status()+"), which has no network", script.BuildsAddon)
			}
		case <-limited.Done():
			if ctx.Err() == nil {
				s.gap(what, "the install scripts took over "+installTimeout.String(), true)
			}
		}
		p.Kill()
		s.drain()
	}
}
