package shape

import (
	"cmp"
	"encoding/json"
	"hash/fnv"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// Route is what the requests that get one answer have in common. A command is a route too:
// its host is the program, and its path the subcommands.
type Route struct {
	Method, Host, Path string
	// Operation tells apart the requests of an API that has a single endpoint.
	Operation string
}

const (
	// commandMethod has a space in it, so that no HTTP request has that method.
	commandMethod = "a command"
	maxPathLength = 500
)

// identifier matches a segment that may differ from one call to the next.
var identifier = regexp.MustCompile(`^\d+$|^[\w-]{5,}\d[\w-]{5,}$`)

// RouteOf returns the route of an HTTP request.
func RouteOf(r trace.Request) Route {
	path, query, _ := strings.Cut(r.Target, "?")
	segments := strings.Split(path[:min(len(path), maxPathLength)], "/")
	for i, segment := range segments {
		if identifier.MatchString(segment) {
			segments[i] = "*"
		}
	}
	operation := operationOf(query, r.Body)
	return Route{
		Method:    r.Method,
		Host:      r.Host,
		Path:      strings.Join(segments, "/"),
		Operation: operation[:min(len(operation), maxPathLength)],
	}
}

func operationOf(query string, body []byte) string {
	var sent struct{ Query, Method, Action string }
	_ = json.Unmarshal(body, &sent)    // Any other body names no operation.
	values, _ := url.ParseQuery(query) // What could be parsed is enough.
	return cmp.Or(firstField(sent.Query), sent.Method, sent.Action, values.Get("method"), values.Get("action"))
}

var subcommand = regexp.MustCompile(`^-{0,2}[a-z][a-z-]{0,30}$`)

// RouteOfCommand returns the route of a program that was started with the arguments.
func RouteOfCommand(program string, arguments []string) Route {
	const maxWords = 3
	var words []string
	for _, word := range arguments {
		isOurs := strings.Contains(word, args.Plain) || strings.Contains(word, decoy.MarkerPrefix)
		if subcommand.MatchString(word) && !isOurs && len(words) < maxWords {
			words = append(words, word)
		}
	}
	return Route{Method: commandMethod, Host: program, Path: strings.Join(words, " ")}
}

func (r Route) isCommand() bool { return r.Method == commandMethod }

// likeness counts what two routes of one host share. It is negative for routes that are unrelated.
func (r Route) likeness(other Route) int {
	if r.Method != other.Method || r.Host != other.Host {
		return -1
	}
	ours, theirs := strings.Split(r.Path, "/"), strings.Split(other.Path, "/")
	score := 0
	for _, segment := range ours {
		if slices.Contains(theirs, segment) {
			score += 2
		}
	}
	if len(ours) == len(theirs) {
		score++
	}
	if r.Operation == other.Operation {
		score += 2
	}
	return score
}

// tag is white space that stands for the route. It follows the first bracket of a watched
// document, where it changes no meaning and tells a runtime's hook which document it sees.
func (r Route) tag() string {
	const bits = 24
	sum := fnv.New32a()
	_, _ = sum.Write([]byte(r.Method + r.Host + r.Path + r.Operation)) // A hash takes every write.
	tag := []byte("\t\t\t\t")
	for i := range bits {
		tag = append(tag, " \t"[sum.Sum32()>>i&1])
	}
	return string(tag)
}
