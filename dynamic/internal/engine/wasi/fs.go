package wasi

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
)

const (
	// maxBytes bounds a file system. Each name in it costs entryCost.
	maxBytes  = 64 << 20
	entryCost = 1024
	maxPath   = 4096
	maxName   = 255
	maxLinks  = 40
)

// fileType is one of WASI's.
type fileType uint8

const (
	directory fileType = 3
	regular   fileType = 4
	symlink   fileType = 7
)

// node is a file, a directory or a symlink.
type node struct {
	kind fileType
	// data is a file's content or a symlink's target.
	data     []byte
	children map[string]*node
	inode    uint64
	modified int64
	// names and opens count what keeps the node alive.
	names, opens     int
	planted, private bool
}

// is reports whether there is a node, and it is of that kind.
func (n *node) is(kind fileType) bool { return n != nil && n.kind == kind }

// fileSystem is all the files that a session's guests can see.
type fileSystem struct {
	mu     sync.Mutex
	root   *node
	mounts []string
	used   int
	inodes uint64
	log    log
}

func newFileSystem(mounts []string) *fileSystem {
	f := &fileSystem{mounts: mounts}
	f.root = f.newNode(directory)
	f.makeMounts()
	return f
}

func (f *fileSystem) makeMounts() {
	for _, mount := range f.mounts {
		f.makeDirs(mount)
	}
}

// makeDirs makes a directory and its parents, in place of anything else there.
func (f *fileSystem) makeDirs(dir string) *node {
	n := f.root
	for name := range strings.SplitSeq(dir, "/") {
		if name == "" {
			continue
		}
		if child := n.children[name]; child == nil || child.kind != directory {
			f.attach(n, name, f.newNode(directory))
		}
		n = n.children[name]
	}
	return n
}

func (f *fileSystem) newNode(kind fileType) *node {
	f.inodes++
	n := &node{kind: kind, inode: f.inodes, modified: time.Now().UnixNano()}
	if kind == directory {
		n.children = map[string]*node{}
	}
	return n
}

func (f *fileSystem) hasRoom(size int) bool { return f.used+size <= maxBytes }

// attach gives a node a name, in place of whatever had it.
func (f *fileSystem) attach(dir *node, name string, n *node) {
	n.names++
	f.detach(dir, name)
	// The name must not keep alive the long path that it was cut from.
	dir.children[strings.Clone(name)] = n
	f.used += entryCost
}

func (f *fileSystem) detach(dir *node, name string) {
	if n := dir.children[name]; n != nil {
		delete(dir.children, name)
		f.used -= entryCost
		n.names--
		f.release(n)
	}
}

// release frees a node if nothing keeps it alive.
func (f *fileSystem) release(n *node) {
	if n.names > 0 || n.opens > 0 {
		return
	}
	for name := range n.children {
		f.detach(n, name)
	}
	f.used -= len(n.data)
	n.data = f.log.keepWritten(n)
}

func (f *fileSystem) resize(n *node, size uint64) errno {
	if size > maxBytes {
		return errNoSpace
	}
	growth := int(size) - len(n.data)
	if growth > 0 && !f.hasRoom(growth) {
		return errNoSpace
	}
	if growth < 0 {
		n.data = slices.Clone(n.data[:size])
	} else {
		n.data = append(n.data, make([]byte, growth)...)
	}
	f.used += growth
	n.modified = time.Now().UnixNano()
	return success
}

// Plant creates files. That is not recorded.
func (f *fileSystem) Plant(files ...decoy.File) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, file := range files {
		at := f.resolve(path.Clean(file.Path), false).path
		if !path.IsAbs(file.Path) || at == "/" {
			return fmt.Errorf("cannot plant %q: the path must be absolute and below the root", file.Path)
		}
		parent := f.makeDirs(path.Dir(at))
		name := path.Base(at)
		old := parent.children[name]
		n := f.newNode(regular)
		switch {
		case file.Link != "":
			n.kind = symlink
			n.data = []byte(file.Link)
		case !file.Mode.IsDir():
			n.data = slices.Clone(file.Data)
		case old.is(directory):
			n = old // What was planted in it stays.
		default:
			n = f.newNode(directory)
		}
		const others fs.FileMode = 0o044
		n.planted = true
		n.private = file.Mode.Perm() != 0 && file.Mode&others == 0
		f.used += len(n.data)
		f.attach(parent, name, n)
	}
	return nil
}

// Remove deletes a file or a tree, if it is there. A mount is left empty.
func (f *fileSystem) Remove(name string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if at := f.resolve(path.Clean(name), false); at.node != nil && at.parent != nil {
		f.detach(at.parent, at.name())
		f.makeMounts()
	}
	return nil
}

// Exists reports whether anything is at the path.
func (f *fileSystem) Exists(name string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.resolve(name, false).node != nil
}
