package proc

import (
	"io"
	"os"
	"strings"
)

const (
	tailLines = 20
	tailBytes = 8 << 10
)

// Tail returns the end of a log file, laid out to follow an error message. It
// is empty if the file is empty or unreadable.
func Tail(path string) string {
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	_, _ = f.Seek(-tailBytes, io.SeekEnd) // In a shorter file this fails and stays at the start.
	b, _ := io.ReadAll(f)
	text := strings.TrimSpace(string(b))
	if text == "" {
		return ""
	}
	lines := strings.Split(text, "\n")
	lines = lines[max(0, len(lines)-tailLines):]
	return "\nthe end of " + path + ":\n    " + strings.Join(lines, "\n    ")
}
