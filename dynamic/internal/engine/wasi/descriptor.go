package wasi

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

const (
	maxDescriptors = 1024
	maxVectors     = 1024

	flagAppend   = 1
	flagNonblock = 4
	allRights    = 1<<30 - 1
)

// stream is one of the standard streams.
type stream int

const (
	stdin stream = iota + 1
	stdout
	stderr
)

// descriptor is an open stream, file or directory.
type descriptor struct {
	stream stream
	// node is nil for a preopen, which goes by its path: the driver may replace
	// the directory while the guest runs.
	node          *node
	path, preopen string
	flags         uint64
	offset        uint64
	// listing is a directory's names, as of the last read from its start.
	listing            []string
	readable, writable bool
}

func (d *descriptor) isDir() bool {
	return d.preopen != "" || d.node != nil && d.node.kind == directory
}

func (p *process) close(fd uint64) {
	if n := p.descriptors[fd].node; n != nil {
		n.opens--
		p.fs.release(n)
	}
	delete(p.descriptors, fd)
}

// opened returns the descriptor in the first argument, and its node if it is no stream.
func (c call) opened() (*descriptor, *node, errno) {
	d := c.descriptors[c.args[0]]
	switch {
	case d == nil:
		return nil, nil, errBadFile
	case d.preopen != "":
		p := c.fs.resolve(d.path, true)
		if p.node == nil {
			return nil, nil, errNoEntry
		}
		return d, p.node, success
	}
	return d, d.node, success
}

// file returns the descriptor in the first argument, if it is a regular file's.
func (c call) file() (*descriptor, errno) {
	d := c.descriptors[c.args[0]]
	switch {
	case d == nil:
		return nil, errBadFile
	case d.stream != 0:
		return nil, errSeek
	case d.isDir():
		return nil, errIsDir
	}
	return d, success
}

// fdNothing serves the calls that mean nothing to files in memory.
func fdNothing(c call) errno {
	_, _, err := c.opened()
	return err
}

func fdClose(c call) errno {
	if c.descriptors[c.args[0]] == nil {
		return errBadFile
	}
	c.close(c.args[0])
	return success
}

func fdRenumber(c call) errno {
	from, to := c.args[0], c.args[1]
	if c.descriptors[from] == nil || c.descriptors[to] == nil {
		return errBadFile
	}
	if from != to {
		c.close(to)
		c.descriptors[to] = c.descriptors[from]
		delete(c.descriptors, from)
	}
	return success
}

func fdPrestat(c call) errno {
	d := c.descriptors[c.args[0]]
	if d == nil || d.preopen == "" {
		return errBadFile
	}
	return c.put(c.args[1], record(uint64(len(d.preopen))<<32))
}

func fdPrestatName(c call) errno {
	d := c.descriptors[c.args[0]]
	switch {
	case d == nil || d.preopen == "":
		return errBadFile
	case c.args[2] < uint64(len(d.preopen)):
		return errLongName
	}
	return c.put(c.args[1], []byte(d.preopen))
}

func fdStatGet(c call) errno {
	d, n, err := c.opened()
	if err != success {
		return err
	}
	var kind fileType // A pipe has no type of its own.
	rights := uint64(allRights)
	if n != nil {
		kind = n.kind
	}
	if kind == regular && !d.readable {
		rights &^= rightRead
	}
	if kind == regular && !d.writable {
		rights &^= rightWrite
	}
	return c.put(c.args[1], record(uint64(kind)|d.flags<<16, rights, allRights))
}

func fdSetFlags(c call) errno {
	d, _, err := c.opened()
	if err == success {
		d.flags = c.args[1]
	}
	return err
}

func fdFileStat(c call) errno {
	_, n, err := c.opened()
	if err != success {
		return err
	}
	return c.put(c.args[1], cmp.Or(n, &node{}).stat())
}

func fdSetTimes(c call) errno {
	_, n, err := c.opened()
	if n != nil {
		n.setTimes(c.args[2], c.args[3])
	}
	return err
}

func fdSetSize(c call) errno {
	return c.changeSize(func(uint64) uint64 { return c.args[1] })
}

func fdAllocate(c call) errno {
	return c.changeSize(func(size uint64) uint64 { return max(size, c.args[1], c.args[2], c.args[1]+c.args[2]) })
}

func (c call) changeSize(change func(uint64) uint64) errno {
	d, err := c.file()
	if err != success || !d.writable {
		return cmp.Or(err, errBadFile)
	}
	c.fs.log.wrote(d)
	return c.fs.resize(d.node, change(uint64(len(d.node.data))))
}

func fdSeek(c call) errno {
	d, n, err := c.opened()
	if n == nil {
		return cmp.Or(err, errSeek)
	}
	origins := []uint64{0, d.offset, uint64(len(n.data))}
	if c.args[2] >= uint64(len(origins)) || origins[c.args[2]]+c.args[1] > math.MaxInt64 {
		return errInvalid
	}
	d.offset = origins[c.args[2]] + c.args[1]
	return c.put64(c.args[3], int64(d.offset))
}

func fdTell(c call) errno {
	d, err := c.file()
	if err != success {
		return err
	}
	return c.put64(c.args[1], int64(d.offset))
}

func fdReadDir(c call) errno {
	d, n, err := c.opened()
	if n == nil || n.kind != directory {
		return cmp.Or(err, errNotDir)
	}
	size, cookie := c.args[2], c.args[3]
	if cookie == 0 || d.listing == nil {
		d.listing = append([]string{".", ".."}, slices.Sorted(maps.Keys(n.children))...)
	}
	var out []byte
	for i := cookie; i < uint64(len(d.listing)) && uint64(len(out)) < size; i++ {
		// The first two names are the dots, for which the directory itself stands.
		name := d.listing[i]
		child := n
		if i > 1 {
			child = n.children[name]
		}
		if child != nil {
			out = append(out, record(i+1, child.inode, uint64(len(name))|uint64(child.kind)<<32)...)
			out = append(out, name...)
		}
	}
	// A full buffer, even one that ends inside an entry, says that there is more.
	out = out[:min(uint64(len(out)), size)]
	return cmp.Or(c.put(c.args[1], out), c.put32(c.args[4], len(out)))
}
