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
)

// tick is the unit of the times in /proc.
const tick = 10 * time.Millisecond

// readProc returns "" for a process that has ended.
func readProc(pid int, file string) string {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	return string(data)
}

func number(text string) int {
	n, _ := strconv.Atoi(strings.TrimSuffix(text, " kB"))
	return n
}

// field returns the value of the first line that reads "name: value".
func field(text, name string) string {
	for line := range strings.Lines(text) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// family returns a process and its descendants.
func family(pid int) []int {
	pids := []int{pid}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			pids = append(pids, family(number(child))...)
		}
	}
	return pids
}

// peakMB adds up the highest resident memory of a process and its plugins.
func peakMB(pid int) float64 {
	var kB int
	for _, p := range family(pid) {
		kB += number(field(readProc(p, "status"), "VmHWM"))
	}
	return float64(kB) / 1024
}

// cpuByProgram returns the CPU time so far of the servers that are running.
func cpuByProgram() map[string]time.Duration {
	out := map[string]time.Duration{}
	for _, pid := range family(os.Getpid())[1:] {
		var name string
		switch command := readProc(pid, "cmdline"); {
		case strings.Contains(command, "kube-apiserver"), strings.Contains(command, "/etcd\x00"):
			name = "Kubernetes"
		case command == *providerPath+"\x00":
			name = "provider"
		default:
			name = "OpenStack"
		}
		stat := readProc(pid, "stat")
		if f := strings.Fields(stat[strings.LastIndex(stat, ")")+1:]); len(f) > 12 {
			out[name] += time.Duration(number(f[11])+number(f[12])) * tick
		}
	}
	return out
}

func hardware() string {
	cpu, _ := os.ReadFile("/proc/cpuinfo")
	memory, _ := os.ReadFile("/proc/meminfo")
	return fmt.Sprintf("%d cores of %s, %d GB, %s/%s", runtime.NumCPU(), field(string(cpu), "model name"),
		number(field(string(memory), "MemTotal"))>>20, runtime.GOOS, runtime.GOARCH)
}
