package native

import (
	"github.com/mcpscan/mcpscan/bpf"
	"github.com/mcpscan/mcpscan/internal/linux/sandbox"
	"github.com/mcpscan/mcpscan/internal/linux/syscalls"
)

// ebpfWitness watches a sandbox through a cgroup of its own.
type ebpfWitness struct {
	load     func() (*bpf.Observer, error)
	observer *bpf.Observer
	cgroup   sandbox.Cgroup
	lost     int
	// skippedBefore is the observer's count of skipped runs when the watch began.
	skippedBefore int
}

func (w *ebpfWitness) prepare(spec *sandbox.Spec) (err error) {
	w.cgroup, err = sandbox.NewCgroup()
	spec.Cgroup = w.cgroup.Dir
	return err
}

func (w *ebpfWitness) watch(_ *sandbox.Sandbox, _ *syscalls.Root, receive func(syscalls.Record)) (err error) {
	w.observer, err = w.load()
	if err != nil {
		return err
	}
	w.skippedBefore, err = w.observer.Skipped()
	if err != nil {
		return err
	}
	return w.observer.Watch(w.cgroup.ID, receive)
}

func (w *ebpfWitness) flush() int {
	lost, err := w.observer.Flush(w.cgroup.ID)
	skipped, statsErr := w.observer.Skipped()
	lost += skipped - w.skippedBefore
	if err != nil || statsErr != nil {
		lost = w.lost + 1 // Not knowing the count is a loss too.
	}
	w.lost = max(w.lost, lost)
	return w.lost
}

func (w *ebpfWitness) close() error {
	if w.cgroup.Dir == "" {
		return nil
	}
	if w.observer != nil {
		w.observer.Forget(w.cgroup.ID)
	}
	return w.cgroup.Remove()
}
