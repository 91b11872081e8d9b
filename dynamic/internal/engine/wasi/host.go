package wasi

import (
	"context"
	"encoding/binary"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
	"github.com/tetratelabs/wazero/sys"
)

// errno is one of WASI's error numbers.
type errno uint16

const (
	success      errno = 0
	errAccess    errno = 2
	errAgain     errno = 6
	errBadFile   errno = 8
	errBusy      errno = 10
	errExists    errno = 20
	errFault     errno = 21
	errInvalid   errno = 28
	errIsDir     errno = 31
	errLoop      errno = 32
	errManyFiles errno = 33
	errLongName  errno = 37
	errNoEntry   errno = 44
	errNoSpace   errno = 51
	errNotDir    errno = 54
	errNotEmpty  errno = 55
	errPerm      errno = 63
	errPipe      errno = 64
	errSeek      errno = 70
)

var le = binary.LittleEndian

// call is one call of a host function.
type call struct {
	*process
	memory api.Memory
	args   []uint64
}

// hostFunction replaces one of wazero's.
type hostFunction struct {
	// params has an i for each 32-bit parameter and an I for each 64-bit one.
	params string
	run    func(call) errno
}

var hostFunctions = map[string]hostFunction{
	"fd_advise":               {"iIIi", locked(fdNothing)},
	"fd_allocate":             {"iII", locked(fdAllocate)},
	"fd_close":                {"i", locked(fdClose)},
	"fd_datasync":             {"i", locked(fdNothing)},
	"fd_fdstat_get":           {"ii", locked(fdStatGet)},
	"fd_fdstat_set_flags":     {"ii", locked(fdSetFlags)},
	"fd_fdstat_set_rights":    {"iII", locked(fdNothing)},
	"fd_filestat_get":         {"ii", locked(fdFileStat)},
	"fd_filestat_set_size":    {"iI", locked(fdSetSize)},
	"fd_filestat_set_times":   {"iIIi", locked(fdSetTimes)},
	"fd_pread":                {"iiiIi", locked(fdPread)},
	"fd_prestat_dir_name":     {"iii", locked(fdPrestatName)},
	"fd_prestat_get":          {"ii", locked(fdPrestat)},
	"fd_pwrite":               {"iiiIi", locked(fdPwrite)},
	"fd_read":                 {"iiii", fdRead},
	"fd_readdir":              {"iiiIi", locked(fdReadDir)},
	"fd_renumber":             {"ii", locked(fdRenumber)},
	"fd_seek":                 {"iIii", locked(fdSeek)},
	"fd_sync":                 {"i", locked(fdNothing)},
	"fd_tell":                 {"ii", locked(fdTell)},
	"fd_write":                {"iiii", fdWrite},
	"path_create_directory":   {"iii", locked(pathMkdir)},
	"path_filestat_get":       {"iiiii", locked(pathStat)},
	"path_filestat_set_times": {"iiiiIIi", locked(pathSetTimes)},
	"path_link":               {"iiiiiii", locked(pathLink)},
	"path_open":               {"iiiiiIIii", locked(pathOpen)},
	"path_readlink":           {"iiiiii", locked(pathReadlink)},
	"path_remove_directory":   {"iii", locked(pathRmdir)},
	"path_rename":             {"iiiiii", locked(pathRename)},
	"path_symlink":            {"iiiii", locked(pathSymlink)},
	"path_unlink_file":        {"iii", locked(pathUnlink)},
	"poll_oneoff":             {"iiii", pollOneoff},
}

// locked runs a function that never blocks with the file system to itself.
func locked(run func(call) errno) func(call) errno {
	return func(c call) errno {
		c.fs.mu.Lock()
		defer c.fs.mu.Unlock()
		recorded := len(c.fs.log.events)
		err := run(c)
		if err != success {
			c.fs.log.fail(recorded)
		}
		return err
	}
}

func instantiateHost(ctx context.Context, runtime wazero.Runtime) (api.Module, error) {
	builder := runtime.NewHostModuleBuilder(wasi_snapshot_preview1.ModuleName)
	wasi_snapshot_preview1.NewFunctionExporter().ExportFunctions(builder)
	for name, f := range hostFunctions {
		params := make([]api.ValueType, len(f.params))
		for i, kind := range f.params {
			params[i] = api.ValueTypeI32
			if kind == 'I' {
				params[i] = api.ValueTypeI64
			}
		}
		builder.NewFunctionBuilder().WithGoModuleFunction(f, params, []api.ValueType{api.ValueTypeI32}).Export(name)
	}
	return builder.Instantiate(ctx)
}

// Call implements api.GoModuleFunction.
func (f hostFunction) Call(ctx context.Context, module api.Module, stack []uint64) {
	p := ctx.Value(processKey{}).(*process)
	for i, kind := range f.params {
		if kind == 'i' {
			stack[i] = uint64(uint32(stack[i])) // The upper half is undefined.
		}
	}
	stack[0] = uint64(f.run(call{p, module.Memory(), stack}))
	if isClosed(p.killed) {
		// A guest that was woken to be killed must not act on what woke it.
		panic(sys.NewExitError(sys.ExitCodeContextCanceled))
	}
}

// bytes returns a view of the guest's memory.
func (c call) bytes(at, size uint64) ([]byte, bool) {
	if at+size > maxPages<<16 {
		return nil, false
	}
	return c.memory.Read(uint32(at), uint32(size))
}

func (c call) put(at uint64, data []byte) errno {
	if !c.memory.Write(uint32(at), data) {
		return errFault
	}
	return success
}

func (c call) put32(at uint64, v int) errno { return c.put(at, le.AppendUint32(nil, uint32(v))) }

func (c call) put64(at uint64, v int64) errno { return c.put(at, le.AppendUint64(nil, uint64(v))) }

// record lays out a WASI structure in which each field takes eight bytes.
func record(fields ...uint64) []byte {
	b := make([]byte, 0, 8*len(fields))
	for _, field := range fields {
		b = le.AppendUint64(b, field)
	}
	return b
}
