package provenance

import (
	"slices"
	"sync"
)

// largeRun is the size from which a run's orientations are searched side by side.
const largeRun = 256 << 10

// eachOrientation reads a run in every orientation. Only redaction, which a client waits
// for, shares that among processors.
func (s *search) eachOrientation(size int, read func(*search, orientation)) {
	if size < largeRun || !s.keepAll || s.forked {
		for o := range orientation(orientations) {
			read(s, o)
		}
		return
	}
	var forks [orientations]*search
	var running sync.WaitGroup
	for o := range orientation(orientations) {
		forks[o] = &search{
			Matcher: s.Matcher, layers: slices.Clone(s.layers), allowance: s.allowance, pixels: s.pixels,
			inImage: s.inImage, keepAll: true, forked: true,
		}
		running.Go(func() { read(forks[o], o) })
	}
	running.Wait()
	before, pixelsBefore := s.allowance, s.pixels
	for _, fork := range forks {
		s.found, s.streams = append(s.found, fork.found...), s.streams+fork.streams
		s.spend(before, fork.allowance)
		s.pixels.spend(pixelsBefore, fork.pixels)
	}
	s.large = true
}

// spend takes off what another search used, given what it had before and after.
func (a *allowance) spend(before, after allowance) {
	a.work -= before.work - after.work
	a.guesswork -= before.guesswork - after.guesswork
	a.inflatable = max(0, a.inflatable-(before.inflatable-after.inflatable))
	a.cut = a.cut || after.cut
}
