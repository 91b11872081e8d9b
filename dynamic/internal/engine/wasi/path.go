package wasi

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/internal/files/paths"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// WASI's flags and rights.
const (
	followSymlink = 1

	openCreate    = 1
	openDirectory = 2
	openExclusive = 4
	openTruncate  = 8

	rightRead  = 1 << 1
	rightWrite = 1 << 6

	setModified    = 4
	setModifiedNow = 8
)

func (c call) text(at, size uint64) (string, errno) {
	if size > maxPath {
		return "", errLongName
	}
	b, ok := c.bytes(at, size)
	switch {
	case !ok:
		return "", errFault
	case size == 0:
		return "", errNoEntry
	case slices.Contains(b, 0):
		return "", errInvalid
	}
	return string(b), success
}

// locate resolves a path that the guest gave with a directory's descriptor.
func (c call) locate(fd, at, size uint64, follow bool) (place, errno) {
	dir := c.descriptors[fd]
	if dir == nil {
		return place{}, errBadFile
	}
	if !dir.isDir() {
		return place{}, errNotDir
	}
	asked, err := c.text(at, size)
	switch {
	case err != success:
		return place{}, err
	case asked == ".":
		asked = dir.path
	case asked[0] != '/':
		asked = strings.TrimSuffix(dir.path, "/") + "/" + asked
	}
	p := c.fs.resolve(asked, follow)
	p.asked = asked
	return p, success
}

func (p place) event(op trace.Op) trace.Event {
	e := trace.Event{Op: op, Path: p.path, Denied: !p.granted}
	if p.asked != p.path {
		e.Asked = p.asked
	}
	if op != trace.Write && op != trace.Mkdir && op != trace.Link {
		e.Missing = p.node == nil
	}
	return e
}

// checkUsable says why a guest cannot use a place, whether or not anything is there.
func (p place) checkUsable() errno {
	if !p.granted {
		return errAccess
	}
	return p.err
}

// checkPresent says why a guest cannot use what is at a place.
func (p place) checkPresent() errno {
	if p.node == nil {
		return cmp.Or(p.checkUsable(), errNoEntry)
	}
	return p.checkUsable()
}

// checkVacant says why a guest cannot make something of some size at a place.
func (c call) checkVacant(p place, size int) errno {
	switch {
	case p.node != nil:
		return errExists
	case p.checkUsable() != success:
		return p.checkUsable()
	case len(p.path) > maxPath:
		return errLongName
	case !c.fs.hasRoom(entryCost + size):
		return errNoSpace
	}
	return success
}

// inspect locates a path whose metadata is wanted. The directories on the way to
// a mount may be looked at, or no library could resolve a path.
func (c call) inspect(fd, at, size uint64, follow bool) (place, errno) {
	p, err := c.locate(fd, at, size, follow)
	if err != success {
		return p, err
	}
	p.granted = p.granted || p.node != nil
	c.fs.log.add(p.event(trace.Stat), nil)
	return p, p.checkPresent()
}

func pathOpen(c call) errno {
	how, rights, flags := c.args[4], c.args[5], c.args[7]
	exclusive := how&openCreate != 0 && how&openExclusive != 0
	follow := c.args[1]&followSymlink != 0 && !exclusive
	p, err := c.locate(c.args[0], c.args[2], c.args[3], follow)
	if err != success {
		return err
	}
	asksToRead := rights&rightRead != 0
	asksToWrite := rights&rightWrite != 0 || flags&flagAppend != 0
	// Some guests ask for every right on a directory that they only mean to list.
	lists := how&openDirectory != 0 || asksToRead && p.node.is(directory)
	writable := asksToWrite && !lists
	writes := writable || how&(openCreate|openTruncate) != 0
	readable := asksToRead || !writes
	keepsContent := p.node != nil && !exclusive && how&openTruncate == 0
	if readable && (!writes || keepsContent) {
		c.fs.log.add(p.event(trace.Read), nil)
	}
	n, err := c.openNode(p, how, writes)
	if writes {
		c.fs.log.add(p.event(trace.Write), n)
	}
	if err != success {
		return err
	}
	fd := uint64(3)
	for c.descriptors[fd] != nil {
		fd++
	}
	n.opens++
	c.descriptors[fd] = &descriptor{node: n, path: p.path, flags: flags, readable: readable, writable: writable}
	return c.put32(c.args[8], int(fd))
}

func (c call) openNode(p place, how uint64, writes bool) (*node, errno) {
	switch {
	case len(c.descriptors) >= maxDescriptors:
		return nil, errManyFiles
	case p.node == nil && how&openCreate != 0:
		if how&openDirectory != 0 || strings.HasSuffix(p.asked, "/") {
			return nil, cmp.Or(p.checkUsable(), errIsDir)
		}
		if err := c.checkVacant(p, 0); err != success {
			return nil, err
		}
		n := c.fs.newNode(regular)
		// WASI passes no permissions. Libraries make their private temporary
		// files exclusively, and ordinary files not.
		n.private = how&openExclusive != 0
		c.fs.attach(p.parent, p.name(), n)
		return n, success
	case p.checkPresent() != success:
		return nil, p.checkPresent()
	case how&openCreate != 0 && how&openExclusive != 0:
		return nil, errExists
	case p.node.kind == symlink:
		return nil, errLoop
	case p.node.kind == directory && writes:
		return nil, errIsDir
	case p.node.kind != directory && how&openDirectory != 0:
		return nil, errNotDir
	case how&openTruncate != 0:
		return p.node, c.fs.resize(p.node, 0)
	}
	return p.node, success
}

func pathStat(c call) errno {
	p, err := c.inspect(c.args[0], c.args[2], c.args[3], c.args[1]&followSymlink != 0)
	if err != success {
		return err
	}
	return c.put(c.args[4], p.node.stat())
}

func (n *node) stat() []byte {
	const device = 1
	when := uint64(n.modified)
	return record(device, n.inode, uint64(n.kind), uint64(max(n.names, 1)), uint64(len(n.data)), when, when, when)
}

func pathSetTimes(c call) errno {
	p, err := c.inspect(c.args[0], c.args[2], c.args[3], c.args[1]&followSymlink != 0)
	if err == success {
		p.node.setTimes(c.args[5], c.args[6])
	}
	return err
}

func (n *node) setTimes(modified, which uint64) {
	if which&setModifiedNow != 0 {
		n.modified = time.Now().UnixNano()
	} else if which&setModified != 0 {
		n.modified = int64(modified)
	}
}

func pathReadlink(c call) errno {
	p, err := c.inspect(c.args[0], c.args[1], c.args[2], false)
	if err != success {
		return err
	}
	if p.node.kind != symlink {
		return errInvalid
	}
	target := p.node.data[:min(uint64(len(p.node.data)), c.args[4])]
	return cmp.Or(c.put(c.args[3], target), c.put32(c.args[5], len(target)))
}

func pathMkdir(c call) errno {
	p, err := c.locate(c.args[0], c.args[1], c.args[2], false)
	if err != success {
		return err
	}
	// What exists may be tried, as mkdir -p does on its way to a mount.
	p.granted = p.granted || p.node != nil
	c.fs.log.add(p.event(trace.Mkdir), nil)
	if err := c.checkVacant(p, 0); err != success {
		return err
	}
	c.fs.attach(p.parent, p.name(), c.fs.newNode(directory))
	return success
}

func pathRmdir(c call) errno  { return c.remove(true) }
func pathUnlink(c call) errno { return c.remove(false) }

func (c call) remove(dir bool) errno {
	p, err := c.locate(c.args[0], c.args[1], c.args[2], false)
	if err != success {
		return err
	}
	c.fs.log.add(p.event(trace.Delete), nil)
	if err := c.checkRemovable(p, dir); err != success {
		return err
	}
	c.fs.detach(p.parent, p.name())
	return success
}

// checkRemovable says why a place cannot be cleared of a directory, or of anything else.
func (c call) checkRemovable(p place, dir bool) errno {
	switch {
	case p.checkPresent() != success:
		return p.checkPresent()
	case dir && p.node.kind != directory:
		return errNotDir
	case !dir && p.node.kind == directory:
		return errIsDir
	case len(p.node.children) > 0:
		return errNotEmpty
	case c.holdsMount(p):
		return errBusy
	}
	return success
}

func (c call) holdsMount(p place) bool {
	if p.parent == nil {
		return true
	}
	return slices.ContainsFunc(c.fs.mounts, func(mount string) bool { return paths.SlashHolds(p.path, mount) })
}

// recordPair records an event about two places. One that a guest may not use is
// recorded as an attempt of its own, so that Denied always speaks of Path.
func (c call) recordPair(op trace.Op, first, second place, secondOp trace.Op) {
	e := first.event(op)
	e.To = second.path
	c.fs.log.add(e, nil)
	if !second.granted {
		c.fs.log.add(second.event(secondOp), nil)
	}
}

func pathRename(c call) errno {
	from, err1 := c.locate(c.args[0], c.args[1], c.args[2], false)
	to, err2 := c.locate(c.args[3], c.args[4], c.args[5], false)
	if err := cmp.Or(err1, err2); err != success {
		return err
	}
	c.recordPair(trace.Rename, from, to, trace.Write)
	err := cmp.Or(from.checkPresent(), to.checkUsable())
	switch {
	case err != success || from.node == to.node:
		return err
	case c.holdsMount(from):
		return errBusy
	case paths.SlashHolds(from.path, to.path):
		return errInvalid
	case to.node != nil:
		err = c.checkRemovable(to, from.node.kind == directory)
	case len(to.path) > maxPath:
		err = errLongName
	}
	if err == success {
		c.fs.attach(to.parent, to.name(), from.node)
		c.fs.detach(from.parent, from.name())
	}
	return err
}

func pathLink(c call) errno {
	old, err1 := c.locate(c.args[0], c.args[2], c.args[3], c.args[1]&followSymlink != 0)
	p, err2 := c.locate(c.args[4], c.args[5], c.args[6], false)
	if err := cmp.Or(err1, err2); err != success {
		return err
	}
	c.recordPair(trace.Link, p, old, trace.Read)
	if err := cmp.Or(old.checkPresent(), c.checkVacant(p, 0)); err != success {
		return err
	}
	if old.node.kind == directory {
		return errPerm
	}
	c.fs.attach(p.parent, p.name(), old.node)
	return success
}

func pathSymlink(c call) errno {
	target, err1 := c.text(c.args[0], c.args[1])
	p, err2 := c.locate(c.args[2], c.args[3], c.args[4], false)
	if err := cmp.Or(err1, err2); err != success {
		return err
	}
	e := p.event(trace.Link)
	e.To = target
	c.fs.log.add(e, nil)
	err := c.checkVacant(p, len(target))
	if err == success {
		n := c.fs.newNode(symlink)
		n.data = []byte(target)
		c.fs.used += len(target)
		c.fs.attach(p.parent, p.name(), n)
	}
	return err
}
