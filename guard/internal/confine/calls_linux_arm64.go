package confine

import "golang.org/x/sys/unix"

var (
	archNameCalls   = map[uint32]call{unix.SYS_RENAMEAT: {answer: (*supervisor).rename, dir: 1, path: 2, toDir: 3, to: 4}}
	archCommonCalls map[uint32]call
)
