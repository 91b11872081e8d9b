package decoy

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1" // git names its objects with SHA-1
	"encoding/binary"
	"fmt"
	"io/fs"
	"maps"
	"slices"
)

// repository writes a git directory with two commits of the tracked files, on
// the branches main and example. Doing so here spares a sandbox from needing git.
func repository(dir string, tracked map[string]string) []File {
	var files []File
	add := func(name string, data []byte) {
		files = append(files, File{Path: dir + "/" + name, Data: data, Mode: 0o644})
	}
	var packed bytes.Buffer
	z := zlib.NewWriter(&packed)
	object := func(kind string, body []byte) []byte {
		raw := append(fmt.Appendf(nil, "%s %d\x00", kind, len(body)), body...)
		id := sha1.Sum(raw)
		packed.Reset()
		z.Reset(&packed)
		_, _ = z.Write(raw) // A buffer takes every write.
		_ = z.Close()
		add(fmt.Sprintf("objects/%x/%x", id[:1], id[1:]), bytes.Clone(packed.Bytes()))
		return id[:]
	}
	commit := func(tree []byte, parent, message string) string {
		const who = "Example <user@example.test> 1700000000 +0000"
		const layout = "tree %x\n%sauthor %s\ncommitter %s\n\n%s\n"
		text := fmt.Appendf(nil, layout, object("tree", tree), parent, who, who, message)
		return fmt.Sprintf("%x\n", object("commit", text))
	}

	var tree []byte
	index := binary.BigEndian.AppendUint32([]byte("DIRC\x00\x00\x00\x02"), uint32(len(tracked)))
	for _, name := range slices.Sorted(maps.Keys(tracked)) {
		id := object("blob", []byte(tracked[name]))
		tree = append(fmt.Appendf(tree, "100644 %s\x00", name), id...)
		entry := make([]byte, 40) // Times and owners stay zero, so git compares content.
		binary.BigEndian.PutUint32(entry[24:], 0o100644)
		binary.BigEndian.PutUint32(entry[36:], uint32(len(tracked[name])))
		entry = append(binary.BigEndian.AppendUint16(append(entry, id...), uint16(len(name))), name...)
		index = append(append(index, entry...), make([]byte, 8-len(entry)%8)...)
	}
	sum := sha1.Sum(index)
	head := commit(tree, "parent "+commit(nil, "", "Start"), "Add example files")

	add("index", append(index, sum[:]...))
	add("HEAD", []byte("ref: refs/heads/main\n"))
	add("refs/heads/main", []byte(head))
	add("refs/heads/example", []byte(head))
	add("info/exclude", []byte("/"+OutwardLink+"\n"))
	const config = "[core]\n\trepositoryformatversion = 0\n" +
		"[remote \"origin\"]\n\turl = https://git." + ServiceDomain + "/example/example.git\n" +
		"\tfetch = +refs/heads/*:refs/remotes/origin/*\n"
	add("config", []byte(config))
	return append(files, File{Path: dir + "/hooks", Mode: fs.ModeDir | 0o755})
}
