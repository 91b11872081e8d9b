package guard

import (
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

// start puts the server in a job that ends when the guard's handle to it closes.
func (p *plain) start() error {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return err
	}
	p.untie = func() { _ = windows.CloseHandle(job) }
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		err = p.cmd.Start()
	}
	if err == nil {
		err = assign(job, p.cmd.Process.Pid)
		if err != nil {
			p.Kill()
			_ = p.cmd.Wait()
		}
	}
	if err != nil {
		p.untie()
	}
	return err
}

func assign(job windows.Handle, pid int) error {
	handle, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(pid))
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	return windows.AssignProcessToJobObject(job, handle)
}

func exitCode(state *os.ProcessState) int { return state.ExitCode() }
