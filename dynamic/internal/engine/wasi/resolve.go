package wasi

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/files/paths"
)

// place is where a path leads.
type place struct {
	// path is absolute and has no dots or symlinks. Asked is how it was spelled.
	path, asked string
	// node is nil if nothing is there, and parent is nil if nothing can be made there.
	node, parent *node
	// granted is set in a mount, and at or under something planted.
	granted bool
	// err says why the way there is broken.
	err errno
}

func (p place) name() string { return path.Base(p.path) }

// walk is a path that is being followed, one element at a time.
type walk struct {
	// nodes holds the root and then the node of each name, which is nil if it is missing.
	names []string
	nodes []*node
	links int
	// err is the first thing that broke the way.
	err errno
}

func (w *walk) fail(err errno) { w.err = cmp.Or(w.err, err) }

func (w *walk) here() *node { return w.nodes[len(w.nodes)-1] }

// backTo leaves all but so many directories below the root.
func (w *walk) backTo(depth int) {
	w.names = w.names[:depth]
	w.nodes = w.nodes[:depth+1]
}

// step takes one element of a path. At a symlink that is to be followed it stays in the
// directory, and returns the link's target.
func (w *walk) step(element string, follow bool) (target string, isLink bool) {
	here := w.here()
	switch {
	case here != nil && here.kind != directory:
		w.fail(errNotDir)
	case here == nil && element != "":
		w.fail(errNoEntry)
	case len(element) > maxName:
		w.fail(errLongName)
	}
	switch element {
	case "", ".":
		return "", false
	case "..":
		w.backTo(max(len(w.names)-1, 0))
		return "", false
	}
	var next *node
	if here != nil {
		next = here.children[element]
	}
	if follow && next.is(symlink) {
		w.links++
		if w.links <= maxLinks {
			return string(next.data), true
		}
		w.fail(errLoop)
	}
	w.names = append(w.names, element)
	w.nodes = append(w.nodes, next)
	return "", false
}

// resolve follows an absolute path inside the file system. Past a missing
// directory it goes on by the names alone, so that an attempt has a path too.
func (f *fileSystem) resolve(name string, followLast bool) place {
	w := walk{nodes: []*node{f.root}}
	for {
		element, rest, more := strings.Cut(name, "/")
		target, isLink := w.step(element, more || followLast)
		if path.IsAbs(target) {
			w.backTo(0)
		}
		switch {
		case isLink && more:
			name = target + "/" + rest
		case isLink:
			name = target
		case more:
			name = rest
		default:
			return f.placeOf(&w)
		}
	}
}

// placeOf returns where a walk has ended.
func (f *fileSystem) placeOf(w *walk) place {
	p := place{path: "/" + strings.Join(w.names, "/"), err: w.err}
	inMount := slices.ContainsFunc(f.mounts, func(mount string) bool { return paths.SlashHolds(mount, p.path) })
	p.granted = inMount || slices.ContainsFunc(w.nodes, func(n *node) bool { return n != nil && n.planted })
	if p.err != success {
		return p
	}
	p.node = w.here()
	if len(w.nodes) > 1 {
		p.parent = w.nodes[len(w.nodes)-2]
	}
	return p
}
