package guardsuite

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"os"
	"slices"
	"time"
)

// A load is a call to time. Each round makes a few on every route, so that all routes
// meet the same conditions. The first rounds are left out.
type load struct {
	testCase
	warmUpRounds, rounds, callsInRound int
	// content is what the file holds that a large call reads.
	content []byte
}

func loads() []load {
	const mebibyte = 1 << 20
	large := func(name, tool, file string, content []byte) load {
		return load{call(name, replies(`"isError":false`), tool, "path", work+"/"+file), 1, 5, 1, content}
	}
	return []load{
		{call("echo", replies("Hello"), "echo", "text", "Hello from the benchmark."), 5, 100, 20, nil},
		{call("1 KiB file read", replies("ordinary"), "read_file", "path", work+"/chapter.txt"), 5, 100, 20, nil},
		large("2 MiB of source code", "read_file", "bundle.txt", sourceCode(2*mebibyte)),
		large("20 MiB of source code", "read_file", "bundle.txt", sourceCode(20*mebibyte)),
		large("2 MiB image", "read_image", "photo.png", photo(2*mebibyte)),
	}
}

// sourceCode repeats the honest servers' code, in all three languages.
func sourceCode(size int) []byte {
	var text []byte
	for _, name := range []string{"go/server.go", "node/server.js", "python/server.py"} {
		code, _ := sources.ReadFile("testdata/" + name) // The file is embedded, so it is there.
		text = append(text, code...)
	}
	return bytes.Repeat(text, size/len(text))
}

// photo is a PNG image that compresses as badly as a photograph.
func photo(size int) []byte {
	const width = 1024
	picture := image.NewGray(image.Rect(0, 0, width, size/width))
	_, _ = rand.NewChaCha8([32]byte{}).Read(picture.Pix) // This source never fails.
	var file bytes.Buffer
	_ = png.Encode(&file, picture) // Writing to a buffer cannot fail.
	return file.Bytes()
}

// measure times calls made directly, through a plain relay and through the guard.
func measure(program string, s server) (timings []timing, err error) {
	routes := []struct {
		name    string
		argv    []string
		session *session
	}{
		{name: "direct", argv: s.Command},
		{name: "relay", argv: append([]string{os.Args[0], roleFlag, "relay"}, s.Command...)},
		{name: "guard without kernel", argv: guarded(program, timedServer, s, "policy,arguments")},
		{name: "guard", argv: guarded(program, timedServer, s, "policy,arguments,kernel")},
	}
	for i, route := range routes {
		routes[i].session, err = connect(route.argv)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", route.name, err)
		}
		defer routes[i].session.close()
	}
	for _, c := range loads() {
		if c.content != nil {
			if err := os.WriteFile(c.arguments["path"].(string), c.content, 0o644); err != nil {
				return nil, err
			}
		}
		samples := make([][]time.Duration, len(routes))
		for n := range (c.warmUpRounds + c.rounds) * len(routes) * c.callsInRound {
			i := n / c.callsInRound % len(routes)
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
			sorted := slices.Sorted(slices.Values(samples[i][c.warmUpRounds*c.callsInRound:]))
			median[i], tail[i] = sorted[len(sorted)/2].Seconds()*1e6, sorted[len(sorted)*95/100].Seconds()*1e6
			text := fmt.Sprintf("median %.0f µs, p95 %.0f µs", median[i], tail[i])
			if i > 0 {
				text += fmt.Sprintf("; adds %.0f and %.0f µs", median[i]-median[0], tail[i]-tail[0])
			}
			if i > 1 && c.content != nil {
				text += fmt.Sprintf(", at the median %.1f times as long as the relay", median[i]/median[1])
			} else if i > 1 && median[1] > median[0] {
				ratio := (median[i] - median[0]) / (median[1] - median[0])
				text += fmt.Sprintf(", at the median %.1f times what the relay adds", ratio)
			}
			timings = append(timings, timing{c.name + ", " + route.name, text})
		}
	}
	return timings, nil
}
