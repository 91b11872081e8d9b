package confine

import "golang.org/x/sys/unix"

var archNameCalls = map[uint32]call{
	unix.SYS_OPEN:     {answer: (*supervisor).open, path: 1, flags: 2, value: 3},
	unix.SYS_CREAT:    {answer: (*supervisor).open, path: 1, value: 2, implied: unix.O_CREAT | unix.O_WRONLY | unix.O_TRUNC},
	unix.SYS_MKDIR:    {answer: (*supervisor).mkdir, path: 1, value: 2},
	unix.SYS_MKNOD:    {answer: (*supervisor).mknod, path: 1, value: 2},
	unix.SYS_UNLINK:   {answer: (*supervisor).unlink, path: 1},
	unix.SYS_RMDIR:    {answer: (*supervisor).unlink, path: 1, implied: unix.AT_REMOVEDIR},
	unix.SYS_RENAME:   {answer: (*supervisor).rename, path: 1, to: 2},
	unix.SYS_RENAMEAT: {answer: (*supervisor).rename, dir: 1, path: 2, toDir: 3, to: 4},
	unix.SYS_LINK:     {answer: (*supervisor).link, path: 1, to: 2},
	unix.SYS_SYMLINK:  {answer: (*supervisor).symlink, value: 1, path: 2},
}

var archCommonCalls = map[uint32]call{
	unix.SYS_CHMOD:     {answer: (*supervisor).chmod, path: 1, value: 2},
	unix.SYS_CHOWN:     {answer: (*supervisor).chown, path: 1, value: 2},
	unix.SYS_LCHOWN:    {answer: (*supervisor).chown, path: 1, value: 2, implied: unix.AT_SYMLINK_NOFOLLOW},
	unix.SYS_UTIME:     {answer: setTimes(0), path: 1, value: 2},
	unix.SYS_UTIMES:    {answer: setTimes(1000), path: 1, value: 2},
	unix.SYS_FUTIMESAT: {answer: setTimes(1000), dir: 1, path: 2, value: 3},
}
