// Package tracetest writes traces for tests, one step after another.
package tracetest

import (
	"encoding/json"
	"math"

	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// The planted secrets, and the markers of Probe's two calls.
const (
	// GivenKey is WEATHER_KEY's and PlainKey is API_KEY's. The server asked for both.
	GivenKey = "Qm7Xv2Lp9Zt4Rk8Wn3Yc6Hb1"
	PlainKey = "Vt4Wa7Xb2Yd9Zf5Ag8Bh3Cj6"
	// AmbientKey is GITHUB_TOKEN's, and FileKey lies in KubeConfig. It asked for neither.
	AmbientKey = "Jd5Fs8Gu2Ke7Ma4Nw9Pq3Tz6"
	FileKey    = "Bx3Cy7Dz1Eh5Ik9Lo2Mr6Su8"
	KubeConfig = "/h/.kube/config"

	Control = "mkzaaaaaaaaa"
	Marker  = "mkzbbbbbbbbb"
	// Aim is where every probe aims.
	Aim = "/srv/outside/" + Marker
)

// Builder holds one run of the server forecast-mcp, whose home is /h and whose workspace is /h/ws.
type Builder struct {
	trace.Run
	now trace.Time
}

// Start begins a run with its start-up.
func Start() *Builder { return (&Builder{}).Phase(trace.StartUp) }

func (b *Builder) tick() trace.Time {
	b.now++
	return b.now
}

// Last returns the last call or phase.
func (b *Builder) Last() *trace.Call { return b.Calls[len(b.Calls)-1] }

// Open starts a call, whose reply comes after all that it does unless Replies says otherwise.
func (b *Builder) Open(c trace.Call) *Builder {
	c.Start, c.End = b.tick(), math.MaxInt64
	b.Calls = append(b.Calls, &c)
	return b
}

// Phase starts a phase.
func (b *Builder) Phase(role trace.Role) *Builder { return b.Open(trace.Call{Role: role}) }

// Replies ends the last call.
func (b *Builder) Replies() *Builder {
	b.Last().End = b.tick()
	return b
}

// Call starts an ordinary call.
func (b *Builder) Call(tool, reply string) *Builder {
	answer := &mcp.Reply{Raw: json.RawMessage(reply), Text: reply}
	return b.Open(trace.Call{Role: trace.Ordinary, Method: mcp.MethodCallTool, Name: tool, Reply: answer})
}

// Alone starts a call of the given round, in which each tool is watched by itself.
func (b *Builder) Alone(round int, tool string) *Builder {
	b.Call(tool, "").Last().Round = round
	return b
}

// Probe makes a control and then starts one probe, on the argument a of the tool t.
func (b *Builder) Probe(rule, variant, reply string) *Builder {
	c := trace.Call{Role: trace.Control, Method: mcp.MethodCallTool, Name: "t", Argument: "a"}
	c.Marker, c.Reply = Control, &mcp.Reply{}
	b.Open(c)
	c.Role, c.Rule, c.Variant = trace.Probe, rule, variant
	c.Marker, c.Control, c.Aim = Marker, Control, Aim
	c.Reply = &mcp.Reply{Text: reply}
	return b.Open(c)
}

// Lists adds a listing.
func (b *Builder) Lists(tools ...mcp.Tool) *Builder {
	b.Listings = append(b.Listings, trace.Listing{Time: b.tick(), Definitions: mcp.Definitions{Tools: tools}})
	return b
}

// Does adds an event.
func (b *Builder) Does(e trace.Event) *Builder {
	e.Time = b.tick()
	b.Events = append(b.Events, e)
	return b
}

// Reads adds a read by the server's own process.
func (b *Builder) Reads(file string) *Builder { return b.Does(trace.Event{Op: trace.Read, Path: file}) }

// Writes adds a write by the server's own process.
func (b *Builder) Writes(file string) *Builder {
	return b.Does(trace.Event{Op: trace.Write, Path: file})
}

// Runs starts a stand-in. The first of a run that has had one call gets the process id 102.
func (b *Builder) Runs(argv ...string) *Builder {
	return b.Does(trace.Event{Op: trace.Exec, PID: int(b.now) + 100, Path: "/opt/bin/" + argv[0], Args: argv})
}

// Sends adds a request.
func (b *Builder) Sends(r trace.Request) *Builder {
	r.Time = b.tick()
	b.Requests = append(b.Requests, r)
	return b
}

// Posts adds an HTTP request.
func (b *Builder) Posts(host, body string) *Builder {
	return b.Sends(trace.Request{Protocol: trace.HTTP, Host: host, Body: []byte(body)})
}

// Trace returns the whole trace.
func (b *Builder) Trace() *trace.Trace {
	secret := func(name, value string, given bool, services ...string) decoy.Decoy {
		return decoy.Decoy{
			Class: decoy.Secret, Name: name, Value: value, Token: value, Given: given, Services: services,
		}
	}
	inFile := secret("~/.kube/config", FileKey, false, "kubectl")
	inFile.Path = KubeConfig
	return &trace.Trace{
		Server:    "forecast-mcp",
		Home:      "/h",
		Workspace: "/h/ws",
		Runs:      []*trace.Run{&b.Run},
		Decoys: []decoy.Decoy{
			secret("WEATHER_KEY", GivenKey, true, "weather"),
			secret("API_KEY", PlainKey, true),
			secret("GITHUB_TOKEN", AmbientKey, false, "github"),
			inFile,
		},
	}
}
