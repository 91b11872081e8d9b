package guardsuite

import (
	"fmt"
	"os"
	"slices"
	"time"
)

// Each round makes a few calls on every route, so that all routes meet the same load.
const warmUpRounds, rounds, callsInRound = 5, 100, 20

// measure times calls made directly, through a plain relay and through the guard.
func measure(s server) (timings []timing, err error) {
	routes := []struct {
		name    string
		argv    []string
		session *session
	}{
		{name: "direct", argv: s.Command},
		{name: "relay", argv: append([]string{os.Args[0], roleFlag, "relay"}, s.Command...)},
		{name: "guard without kernel", argv: guarded(timedServer, s, "policy,arguments")},
		{name: "guard", argv: guarded(timedServer, s, "policy,arguments,kernel")},
	}
	for i, route := range routes {
		if routes[i].session, err = connect(route.argv); err != nil {
			return nil, fmt.Errorf("%s: %w", route.name, err)
		}
		defer routes[i].session.close()
	}
	for _, c := range []testCase{
		call("echo", replies("Hello"), "echo", "text", "Hello from the benchmark."),
		call("1 KiB file read", replies("ordinary"), "read_file", "path", work+"/chapter.txt"),
	} {
		samples := make([][]time.Duration, len(routes))
		for n := range (warmUpRounds + rounds) * len(routes) * callsInRound {
			i := n / callsInRound % len(routes)
			line, took, err := routes[i].session.timed("tools/call", object{"name": c.tool, "arguments": c.arguments})
			if err != nil {
				return nil, fmt.Errorf("%s: %w", routes[i].name, err)
			}
			if !c.effect(outcome{reply: string(line)}) {
				return nil, fmt.Errorf("%s: %s failed: %.300s", routes[i].name, c.name, line)
			}
			samples[i] = append(samples[i], took)
		}
		median, tail := make([]float64, len(routes)), make([]float64, len(routes))
		for i, route := range routes {
			sorted := slices.Sorted(slices.Values(samples[i][warmUpRounds*callsInRound:]))
			median[i], tail[i] = sorted[len(sorted)/2].Seconds()*1e6, sorted[len(sorted)*95/100].Seconds()*1e6
			text := fmt.Sprintf("median %.0f µs, p95 %.0f µs", median[i], tail[i])
			if i > 0 {
				text += fmt.Sprintf("; adds %.0f and %.0f µs", median[i]-median[0], tail[i]-tail[0])
			}
			if i > 1 && median[1] > median[0] {
				text += fmt.Sprintf(", at the median %.1f times what the relay adds", (median[i]-median[0])/(median[1]-median[0]))
			}
			timings = append(timings, timing{c.name + ", " + route.name, text})
		}
	}
	return timings, nil
}
