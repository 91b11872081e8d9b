// SPDX-License-Identifier: MIT OR GPL-2.0-only
//go:build ignore

// Records the file, process and network calls of the watched cgroups. Calls are
// read as they return: the kernel has paged their strings in by then, and a
// returned descriptor gives the path that was really opened.
#include "kernel.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

#define PATH_MAX 4096
#define ARGS_MAX 16384
#define DATA_MAX 65536
#define DEPTH_MAX 96
#define ARGC_MAX 32
#define ADDR_MAX 112
// As in the Go package syscalls.
#define MESSAGE_SIZE 64
#define MESSAGES_MAX 32
#define PROGRAM_STARTED 0xffffffff
#define SCRIPT_STARTED 0xfffffffe
#define RUNNING_PROGRAM (1ULL << 32) // in place of a descriptor

struct mm_struct___program {
	struct file *exe_file;
} __attribute__((preserve_access_index));

// Argument positions from 1, as in the Go type syscalls.Layout.
struct layout {
	__u8 dir, path, to_dir, to, flags, how, addr, message, count, argv;
};

enum program { ON_RETURN, ON_EXEC, PROGRAMS };

enum part { DIR, PATH, TO_DIR, TO, OPENED, EXTRA, PARTS };

// Each part of the data ends at its entry in ends. A directory's part holds its
// names from the leaf up, each closed by a zero byte.
struct header {
	__u64 time, cgroup, flags;
	__u32 pid, ppid, nr;
	__u32 failed;
	__u32 ends[PARTS];
	__u32 size;
};

struct record {
	struct header header;
	char data[DATA_MAX + ARGS_MAX];
};

struct watch {
	__u64 lost;
};

// Offsets in struct pt_regs of the call's number and of its arguments.
const volatile __u32 registers[7];

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 256);
	__type(key, __u64);
	__type(value, struct watch);
} watches SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1024);
	__type(key, __u32);
	__type(value, struct layout);
} layouts SEC(".maps");

// One record for each program on each processor. Where tracepoints can be
// preempted, one program may run in the middle of the other. The kernel never runs
// a program in the middle of itself: it skips the run, and the loader counts that.
// The loader also sets the size, since a per-CPU map cannot hold values this large.
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct record);
} scratch SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 24);
} records SEC(".maps");

static __always_inline struct watch *watched(void)
{
	__u64 cgroup = bpf_get_current_cgroup_id();

	return bpf_map_lookup_elem(&watches, &cgroup);
}

// Returns the id of a task's process, as seen from that many PID namespaces above its own.
static __always_inline __u32 process_id(struct task_struct *task, __u32 above)
{
	struct pid *pid = BPF_CORE_READ(task, group_leader, thread_pid);
	__u32 level = BPF_CORE_READ(pid, level), id = 0;
	void *numbers = (void *)pid + bpf_core_field_offset(pid->numbers);

	if (level >= above) {
		struct upid *seen = numbers + (level - above) * bpf_core_type_size(struct upid);

		id = BPF_CORE_READ(seen, nr);
	}
	return id;
}

// The sandbox's first process is mcpscan's own. It is known by its id inside the
// sandbox, since mcpscan may itself run in a PID namespace.
static __always_inline int is_first_process(void)
{
	return process_id((void *)bpf_get_current_task(), 0) == 1;
}

static __always_inline struct record *record_of(enum program program)
{
	__u32 slot = bpf_get_smp_processor_id() * PROGRAMS + program;

	return bpf_map_lookup_elem(&scratch, &slot);
}

static __always_inline char *tail(struct record *r)
{
	return r->data + (*(volatile __u32 *)&r->header.size & (DATA_MAX - 1));
}

static __always_inline void grow(struct record *r, long n)
{
	if (n > 0)
		r->header.size += n;
}

static __always_inline void end_part(struct record *r, enum part part)
{
	r->header.ends[part] = r->header.size;
}

static __always_inline __u64 argument(void *regs, __u8 position)
{
	__u64 value = 0;

	if (position >= 1 && position <= 6)
		bpf_probe_read_kernel(&value, sizeof(value), regs + registers[position]);
	return value;
}

// Appends the path of a descriptor, the working directory or the running program,
// and returns 1 if it is too deep. It is global so that it is verified only once.
__noinline int put_file(__u32 program, __u64 which)
{
	int fd = which;
	struct task_struct *task = bpf_get_current_task_btf();
	struct record *r = record_of(program);
	struct dentry *dentry;
	struct vfsmount *vfs;

	if (!r)
		return 1;
	if (which == RUNNING_PROGRAM) {
		struct mm_struct___program *mm = (void *)BPF_CORE_READ(task, mm);

		dentry = BPF_CORE_READ(mm, exe_file, f_path.dentry);
		vfs = BPF_CORE_READ(mm, exe_file, f_path.mnt);
	} else if (fd == AT_FDCWD) {
		dentry = BPF_CORE_READ(task, fs, pwd.dentry);
		vfs = BPF_CORE_READ(task, fs, pwd.mnt);
	} else {
		struct fdtable *table = task->files->fdt;
		struct file *file = 0;

		if ((__u32)fd >= table->max_fds)
			return 0;
		bpf_probe_read_kernel(&file, sizeof(file), BPF_CORE_READ(table, fd) + (__u32)fd);
		dentry = BPF_CORE_READ(file, f_path.dentry);
		vfs = BPF_CORE_READ(file, f_path.mnt);
	}

	__u64 inner = bpf_core_field_offset(((struct mount *)0)->mnt);
	struct mount *mount = (void *)vfs - inner;
	struct dentry *root = BPF_CORE_READ(mount, mnt.mnt_root);

#pragma nounroll
	for (int i = 0; i < DEPTH_MAX; i++) {
		if (dentry == root) {
			struct mount *above = BPF_CORE_READ(mount, mnt_parent);

			if (above == mount)
				return 0;
			dentry = BPF_CORE_READ(mount, mnt_mountpoint);
			mount = above;
			root = BPF_CORE_READ(mount, mnt.mnt_root);
			continue;
		}

		struct dentry *parent = BPF_CORE_READ(dentry, d_parent);

		// What is in no directory has a name only if it is a program in memory.
		if (parent == dentry && which != RUNNING_PROGRAM)
			return 0;
		r->header.size += bpf_probe_read_kernel_str(tail(r), 256, BPF_CORE_READ(dentry, d_name.name)) & 511;
		if (parent == dentry)
			return 0;
		dentry = parent;
	}
	return 1;
}

static __always_inline int put_descriptor(enum program program, __u32 fd)
{
	return put_file(program, fd);
}

// Appends the arguments of a program that failed to start.
__noinline int put_argv(__u64 argv)
{
	struct record *r = record_of(ON_RETURN);

	if (!r)
		return 0;
#pragma nounroll
	for (int i = 0; i < ARGC_MAX; i++) {
		char *arg = 0;

		bpf_probe_read_user(&arg, sizeof(arg), (char **)argv + i);
		long n = bpf_probe_read_user_str(tail(r), ARGS_MAX / ARGC_MAX, arg);

		if (n <= 0)
			break;
		r->header.size += n;
	}
	return 0;
}

// Appends the directory that a path starts from, unless it is absolute, and then the path.
static __always_inline int put_path(struct record *r, void *regs, __u8 dir, __u8 path, enum part first)
{
	char *name = (char *)argument(regs, path), start = 0;
	int too_deep = 0;

	if (name) {
		bpf_probe_read_user(&start, 1, name);
		if (start != '/')
			too_deep = put_descriptor(ON_RETURN, dir ? argument(regs, dir) : AT_FDCWD);
	}
	end_part(r, first);
	if (name)
		grow(r, bpf_probe_read_user_str(tail(r), PATH_MAX, name));
	end_part(r, first + 1);
	return too_deep;
}

static __always_inline struct record *begin(enum program program, __u32 nr)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	struct record *r = record_of(program);

	if (r)
		r->header = (struct header){
			.time = bpf_ktime_get_ns(),
			.cgroup = bpf_get_current_cgroup_id(),
			.pid = process_id(task, 1),
			.ppid = process_id(BPF_CORE_READ(task, real_parent), 1),
			.nr = nr,
		};
	return r;
}

static __always_inline int submit(struct watch *w, struct record *r, int damaged)
{
	end_part(r, EXTRA);
	__u64 size = *(volatile __u32 *)&r->header.size;

	if (damaged || size >= DATA_MAX || bpf_ringbuf_output(&records, r, sizeof(r->header) + size, BPF_RB_NO_WAKEUP))
		__sync_fetch_and_add(&w->lost, 1);
	return 0;
}

static __always_inline void put_address(struct record *r, void *addr, __u64 size)
{
	if (size > ADDR_MAX)
		size = ADDR_MAX;
	if (addr && !bpf_probe_read_user(tail(r), size, addr))
		grow(r, size);
}

// Records the address that a msghdr names.
__noinline int submit_message(__u32 nr, __u64 message)
{
	struct watch *w = watched();
	struct {
		void *addr;
		__u32 size;
	} name = {};

	bpf_probe_read_user(&name, sizeof(name), (void *)message);
	if (!w || !name.addr)
		return 0;

	struct record *r = begin(ON_RETURN, nr);

	if (!r)
		return 0;
	put_address(r, name.addr, name.size);
	return submit(w, r, 0);
}

static __always_inline int submit_messages(struct watch *w, __u32 nr, __u64 first, __u32 count)
{
#pragma nounroll
	for (__u32 i = 0; i < MESSAGES_MAX && i < count; i++)
		submit_message(nr, first + i * MESSAGE_SIZE);
	if (count > MESSAGES_MAX)
		__sync_fetch_and_add(&w->lost, 1);
	return 0;
}

SEC("tp_btf/sys_exit")
int on_return(__u64 *ctx)
{
	struct watch *w = watched();

	if (!w)
		return 0;

	void *regs = (void *)ctx[0];
	long result = ctx[1];
	// Every call pays for this line, so it is a plain load and no helper.
	__u32 nr = *(__u32 *)(regs + registers[0]);
	struct layout *l = bpf_map_lookup_elem(&layouts, &nr);

	if (!l || !(l->path | l->addr | l->message) || (l->argv && result == 0) || is_first_process())
		return 0;
	if (l->message)
		return submit_messages(w, nr, argument(regs, l->message), l->count ? argument(regs, l->count) : 1);

	void *addr = (void *)argument(regs, l->addr);

	if (!l->path && !addr)
		return 0;

	struct record *r = begin(ON_RETURN, nr);

	if (!r)
		return 0;
	r->header.failed = result < 0;
	r->header.flags = argument(regs, l->flags);
	if (l->how)
		bpf_probe_read_user(&r->header.flags, sizeof(__u64), (void *)argument(regs, l->how));

	int damaged = put_path(r, regs, l->dir, l->path, DIR);

	damaged |= put_path(r, regs, l->to_dir, l->to, TO_DIR);
	if ((l->flags | l->how) && result >= 0)
		damaged |= put_descriptor(ON_RETURN, result);
	end_part(r, OPENED);
	if (l->argv)
		put_argv(argument(regs, l->argv));
	else if (addr)
		put_address(r, addr, (__u32)argument(regs, l->addr + 1));
	return submit(w, r, damaged);
}

SEC("tp_btf/sched_process_exec")
int on_exec(__u64 *ctx)
{
	struct watch *w = watched();

	if (!w)
		return 0;

	struct task_struct *task = (void *)bpf_get_current_task();
	struct linux_binprm *program = (void *)ctx[2];
	const char *name = BPF_CORE_READ(program, filename);
	struct record *r = begin(ON_EXEC, name == BPF_CORE_READ(program, interp) ? PROGRAM_STARTED : SCRIPT_STARTED);

	if (!r)
		return 0;

	int damaged = put_descriptor(ON_EXEC, AT_FDCWD);

	end_part(r, DIR);
	grow(r, bpf_probe_read_kernel_str(tail(r), PATH_MAX, name));
	for (enum part p = PATH; p < OPENED; p++)
		end_part(r, p);
	if (r->header.nr == PROGRAM_STARTED)
		damaged |= put_file(ON_EXEC, RUNNING_PROGRAM);
	end_part(r, OPENED);

	__u64 start = BPF_CORE_READ(task, mm, arg_start);
	__u64 size = BPF_CORE_READ(task, mm, arg_end) - start;

	if (size > ARGS_MAX)
		size = ARGS_MAX;
	if (!bpf_probe_read_user(tail(r), size, (void *)start))
		grow(r, size);
	return submit(w, r, damaged);
}
