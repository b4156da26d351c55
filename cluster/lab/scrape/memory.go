package scrape

import (
	"fmt"

	"github.com/prometheus/procfs"
)

// Memory is what a process has resident, in millions of bytes.
type Memory struct {
	// PeakMB is the most since it started.
	PeakMB float64
	// FileMB is what is now pages of files, mostly its own program.
	FileMB float64
}

// MemoryOf reads a process's memory. It needs Linux.
func MemoryOf(pid int) (Memory, error) {
	p, err := procfs.NewProc(pid)
	if err != nil {
		return Memory{}, err
	}
	status, err := p.NewStatus()
	if err != nil {
		return Memory{}, err
	}
	if status.VmHWM == 0 {
		return Memory{}, fmt.Errorf("the kernel reports no peak memory for process %d", pid)
	}
	return Memory{PeakMB: float64(status.VmHWM) / 1e6, FileMB: float64(status.RssFile) / 1e6}, nil
}
