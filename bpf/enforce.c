// SPDX-License-Identifier: MIT OR GPL-2.0-only
//go:build ignore

// Holds one cgroup to a tree of rights. A path is judged by the names that lead
// from the root to the file that the kernel found, so symlinks are resolved and
// only whole names match. What cannot be judged is refused.
#include "kernel.h"
#include <bpf/bpf_tracing.h>

char LICENSE[] SEC("license") = "Dual MIT/GPL";

#define BPF_MAP_TYPE_TASK_STORAGE 29
#define BPF_F_NO_PREALLOC 1
#define BPF_LOCAL_STORAGE_GET_F_CREATE 1
#define PATH_MAX 4096
#define NAME_SIZE 256
#define DEPTH_MAX 256
#define EPERM 1
#define EACCES 13
#define O_ACCMODE 3
#define O_TRUNC 01000
#define FMODE_EXEC 0x20
#define SET_ID 06000
#define IS_LINK(mode) (((mode) & 0170000) == 0120000)
#define MNT_NS_INTERNAL ((void *)-22)
#define AF_UNIX 1
#define AF_INET 2
#define AF_INET6 10
#define AF_NETLINK 16

// As in the Go type Rights.
enum { READ = 1, WRITE = 2, RUN = 4, MKDIR = 8, ALTER = 16, SYMLINK = 32 };

// What lacks from enforced is refused, and what lacks from wanted is reported.
struct grant {
	__u8 enforced, wanted;
};

struct node {
	__u32 id;
	struct grant self, below;
};

// The root has parent 0 and no name.
struct edge {
	__u32 parent;
	char name[NAME_SIZE];
};

// The names run from the leaf up, each closed by a zero byte.
struct refusal {
	__u32 need;
	char names[PATH_MAX + NAME_SIZE];
};

struct walk {
	struct dentry *dentry;
	struct mount *mount;
	__u32 size, depth, rooted, exact;
	struct node node;
	struct edge edge;
	__u16 starts[DEPTH_MAX];
	struct refusal refusal;
};

const volatile __u64 cgroup;

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1); // the loader sets it
	__type(key, struct edge);
	__type(value, struct node);
} tree SEC(".maps");

// These programs can be preempted, so their room belongs to the task.
struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct walk);
} walks SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 20);
} refusals SEC(".maps");

static __always_inline int ours(void)
{
	return bpf_get_current_cgroup_id() == cgroup;
}

static long climb(__u32 step, struct walk **context)
{
	struct walk *w = *context;
	struct dentry *dentry = w->dentry;
	struct mount *mount = w->mount;
	__u32 size = w->size, depth = w->depth;
	long n;

	if (dentry == BPF_CORE_READ(mount, mnt.mnt_root)) {
		w->dentry = BPF_CORE_READ(mount, mnt_mountpoint);
		w->mount = BPF_CORE_READ(mount, mnt_parent);
		w->rooted = w->mount == mount;
		return w->rooted ? 1 : 0;
	}
	if (size >= PATH_MAX || depth >= DEPTH_MAX)
		return 1;
	n = bpf_probe_read_kernel_str(w->refusal.names + size, NAME_SIZE, BPF_CORE_READ(dentry, d_name.name));
	if (n <= 0)
		return 1;
	w->starts[*(volatile __u32 *)&w->depth & (DEPTH_MAX - 1)] = size;
	w->size = size + n;
	w->depth = depth + 1;
	w->dentry = BPF_CORE_READ(dentry, d_parent);
	return w->dentry == dentry ? 1 : 0;
}

static long descend(__u32 step, struct walk **context)
{
	struct walk *w = *context;
	struct node *node;

	__builtin_memset(&w->edge, 0, sizeof(w->edge));
	w->edge.parent = w->node.id;
	if (step) {
		__u32 start = w->starts[(w->depth - step) & (DEPTH_MAX - 1)];

		bpf_probe_read_kernel_str(w->edge.name, NAME_SIZE, w->refusal.names + (start & (PATH_MAX - 1)));
	}
	node = bpf_map_lookup_elem(&tree, &w->edge);
	if (!node) {
		w->exact = 0;
		return 1;
	}
	w->node = *node;
	return 0;
}

static __always_inline struct mount *mount_of(const struct path *path)
{
	return (void *)BPF_CORE_READ(path, mnt) - bpf_core_field_offset(struct mount, mnt);
}

// Judges a dentry on the mount of the given path.
static __noinline int judge(const struct path *on, struct dentry *dentry, __u32 need)
{
	struct walk *w = bpf_task_storage_get(&walks, bpf_get_current_task_btf(), 0, BPF_LOCAL_STORAGE_GET_F_CREATE);
	struct walk *context = w;
	struct grant grant = {};

	if (!w)
		return -EACCES;
	w->dentry = dentry;
	w->mount = mount_of(on);
	w->size = w->depth = w->rooted = 0;
	w->node = (struct node){};
	w->exact = 1;
	bpf_loop(2 * DEPTH_MAX, climb, &context, 0);
	if (w->rooted) {
		bpf_loop(w->depth + 1, descend, &context, 0);
		grant = w->exact ? w->node.self : w->node.below;
	}
	if (need & ~grant.wanted) {
		__u64 size = w->size;

		w->refusal.need = need;
		if (size <= sizeof(w->refusal.names))
			bpf_ringbuf_output(&refusals, &w->refusal, sizeof(__u32) + size, BPF_RB_NO_WAKEUP);
	}
	return need & ~grant.enforced ? -EACCES : 0;
}

// Newer verifiers want to see that the result is an error's number.
#define VERDICT(refused) ({ long r = (refused); asm volatile("" : "+r"(r)); r ? -EACCES : 0; })
#define PATH_OF(file) __builtin_preserve_access_index(&(file)->f_path)
#define MODE_OF(dentry) BPF_CORE_READ(dentry, d_inode, i_mode)
#define ARG(type, n) ((type)ctx[n])

SEC("lsm/file_open")
int on_open(__u64 *ctx)
{
	struct file *file = ARG(struct file *, 0);
	struct mount *mount;
	__u32 flags;

	if (!ours())
		return 0;
	flags = BPF_CORE_READ(file, f_flags);
	mount = mount_of(PATH_OF(file));
	// on_exec judges programs. Internal mounts hold pipes and the layers of overlays.
	if (flags & FMODE_EXEC || BPF_CORE_READ(mount, mnt_ns) == MNT_NS_INTERNAL)
		return 0;
	return VERDICT(judge(PATH_OF(file), BPF_CORE_READ(file, f_path.dentry), flags & (O_ACCMODE | O_TRUNC) ? WRITE : READ));
}

// It runs for a program and for a script's interpreter, and not for the dynamic
// loader that a program names. So the loader cannot be started by itself.
SEC("lsm/bprm_check_security")
int on_exec(__u64 *ctx)
{
	struct linux_binprm *binprm = ARG(struct linux_binprm *, 0);
	struct file *file;

	if (!ours())
		return 0;
	file = BPF_CORE_READ(binprm, file);
	return VERDICT(judge(PATH_OF(file), BPF_CORE_READ(file, f_path.dentry), RUN));
}

#define NAME_HOOK(hook, need) \
	SEC("lsm/path_" #hook) \
	int on_##hook(__u64 *ctx) \
	{ \
		if (!ours()) \
			return 0; \
		return VERDICT(judge(ARG(struct path *, 0), ARG(struct dentry *, 1), need)); \
	}

NAME_HOOK(mkdir, MKDIR)
NAME_HOOK(rmdir, ALTER)
NAME_HOOK(unlink, WRITE)
NAME_HOOK(symlink, SYMLINK)

SEC("lsm/path_mknod")
int on_create(__u64 *ctx)
{
	if (!ours())
		return 0;
	if (ctx[2] & SET_ID)
		return -EPERM;
	return VERDICT(judge(ARG(struct path *, 0), ARG(struct dentry *, 1), WRITE));
}

SEC("lsm/path_link")
int on_link(__u64 *ctx)
{
	struct dentry *from = ARG(struct dentry *, 0);
	struct path *dir = ARG(struct path *, 1);
	__u32 mode;

	if (!ours())
		return 0;
	mode = MODE_OF(from);
	if (mode & SET_ID)
		return -EPERM;
	return VERDICT(judge(dir, from, WRITE) || judge(dir, ARG(struct dentry *, 2), IS_LINK(mode) ? SYMLINK : WRITE));
}

// Any rename may be an exchange, since older kernels do not pass the flags.
SEC("lsm/path_rename")
int on_rename(__u64 *ctx)
{
	struct dentry *from = ARG(struct dentry *, 1), *to = ARG(struct dentry *, 3);

	if (!ours())
		return 0;
	return VERDICT(judge(ARG(struct path *, 0), from, IS_LINK(MODE_OF(to)) ? SYMLINK : WRITE) ||
		       judge(ARG(struct path *, 2), to, IS_LINK(MODE_OF(from)) ? SYMLINK : WRITE));
}

SEC("lsm/socket_create")
int on_socket(__u64 *ctx)
{
	int family = ctx[0], by_kernel = ctx[3];

	if (!ours())
		return 0;
	return VERDICT(!by_kernel && family != AF_INET && family != AF_INET6 && family != AF_UNIX && family != AF_NETLINK);
}

// The network namespace keeps every other kind of address inside.
SEC("lsm/socket_connect")
int on_connect(__u64 *ctx)
{
	__u16 family = AF_UNIX;

	if (!ours())
		return 0;
	bpf_probe_read_kernel(&family, sizeof(family), ARG(void *, 1));
	return VERDICT(family == AF_UNIX);
}
