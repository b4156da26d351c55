//go:build bench

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"github.com/provider-neutron/provider-neutron/cluster/lab/scrape"
)

// family returns a process and its descendants. Any of them may end at any moment,
// so what cannot be read counts as nothing.
func family(pid int) []int {
	pids := []int{pid}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for text := range strings.FieldsSeq(string(children)) {
			if child, err := strconv.Atoi(text); err == nil {
				pids = append(pids, family(child)...)
			}
		}
	}
	return pids
}

// peakMB adds up the highest resident memory of a process and its plugins.
func peakMB(pid int) float64 {
	var sum float64
	for _, p := range family(pid) {
		memory, _ := scrape.MemoryOf(p)
		sum += memory.PeakMB
	}
	return sum
}

// cpuByProgram returns the CPU time so far of the servers that are running.
func cpuByProgram() map[string]time.Duration {
	out := map[string]time.Duration{}
	for _, pid := range family(os.Getpid())[1:] {
		p, err := procfs.NewProc(pid)
		if err != nil {
			continue
		}
		stat, _ := p.Stat()
		name := "OpenStack"
		switch stat.Comm {
		case "kube-apiserver", "etcd":
			name = "Kubernetes"
		case "provider":
			name = stat.Comm
		}
		out[name] += time.Duration(stat.CPUTime() * float64(time.Second)).Round(time.Millisecond)
	}
	return out
}

func hardware() string {
	model, gigabytes := "an unknown model", uint64(0)
	if fs, err := procfs.NewDefaultFS(); err == nil {
		if cpus, _ := fs.CPUInfo(); len(cpus) > 0 {
			model = cpus[0].ModelName
		}
		if memory, _ := fs.Meminfo(); memory.MemTotalBytes != nil {
			gigabytes = *memory.MemTotalBytes >> 30
		}
	}
	return fmt.Sprintf("%d cores of %s, %d GiB, %s/%s", runtime.NumCPU(), model, gigabytes, runtime.GOOS, runtime.GOARCH)
}
