package evidence

import (
	"path"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// Locate puts a finding on the line of the server's own code that used a marker, a file
// or a host in one of the given ways, as the runtime's stack gave it.
func (r *Record) Locate(f *rules.Finding, used string, ops ...trace.Op) {
	r.locateBy(f, r.stacks[used], ops...)
}

// LocateRequest puts a finding on the line at which a tool asks a host. A stack is noted only
// once, so another tool's serves if every request to that host comes from one line.
func (r *Record) LocateRequest(f *rules.Finding, tool, host string) {
	var own []trace.Stack
	for _, c := range r.Calls {
		for _, stack := range c.Stacks {
			if c.Name == tool && stack.Marker == host {
				own = append(own, stack)
			}
		}
	}
	r.locateBy(f, own, trace.Connect)
	if f.Location.File != "" {
		return
	}
	var lines []rules.Location
	for _, stack := range r.stacks[host] {
		if frames := r.OwnFrames(stack.Frames); len(frames) > 0 {
			lines = append(lines, frames[0])
		}
	}
	if len(slices.Compact(lines)) == 1 {
		f.Location = lines[0]
	}
}

func (r *Record) locateBy(f *rules.Finding, stacks []trace.Stack, ops ...trace.Op) {
	const maxSteps = 6
	for _, stack := range stacks {
		frames := r.OwnFrames(stack.Frames)
		if !slices.Contains(ops, stack.Op) || len(frames) == 0 {
			continue
		}
		f.Location = frames[0]
		if len(frames) == 1 {
			return
		}
		for _, caller := range slices.Backward(frames[1:min(len(frames), maxSteps)]) {
			f.Flow = append(f.Flow, rules.Step{Location: caller, Message: "called from here"})
		}
		f.Flow = append(f.Flow, rules.Step{Location: frames[0], Message: "used here"})
		return
	}
}

// Lines returns the server's own lines that were running when the marker was used in one of the given ways.
func (r *Record) Lines(marker string, ops ...trace.Op) (lines []rules.Location) {
	for _, stack := range r.stacks[marker] {
		if slices.Contains(ops, stack.Op) {
			lines = append(lines, r.OwnFrames(stack.Frames)...)
		}
	}
	return lines
}

// OwnFrames returns the frames that lie in the server's own code.
func (r *Record) OwnFrames(frames []rules.Location) []rules.Location {
	return slices.DeleteFunc(slices.Clone(frames), func(frame rules.Location) bool {
		inProject := path.Clean(frame.File) == frame.File && paths.SlashHolds(r.Trace.Dir, frame.File)
		relative := strings.TrimPrefix(frame.File, r.Trace.Dir)
		inLibrary := strings.Contains(relative, "/node_modules/") || strings.Contains(relative, "/site-packages/")
		return !inProject || inLibrary
	})
}
