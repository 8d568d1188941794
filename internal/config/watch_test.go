package config

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// patience is how long a wait lasts before it counts as hung.
const patience = time.Minute

type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

type watched struct {
	*testing.T
	*Watcher
	lines logLines
}

func watch(t *testing.T, path string) watched {
	t.Helper()
	lines := make(logLines, 100)
	w, err := File{Path: path}.Watch(t.Context(), slog.New(slog.NewTextHandler(lines, nil)))
	must(t, err)
	return watched{t, w, lines}
}

func total(n int) string { return fmt.Sprintf("reservations:\n  total: %d\n", n) }

func (w watched) expectChangeTo(want int) {
	w.Helper()
	for w.Current().Reservations.Total != want {
		select {
		case <-w.Changed():
		case <-time.After(patience):
			w.Fatalf("the total is still %d, want %d", w.Current().Reservations.Total, want)
		}
	}
}

func (w watched) expectRefusal(phrase string, inForce int) {
	w.Helper()
	for line := ""; !strings.Contains(line, phrase); {
		select {
		case line = <-w.lines:
		case <-time.After(patience):
			w.Fatalf("the log does not mention %q", phrase)
		}
	}
	if got := w.Current().Reservations.Total; got != inForce {
		w.Errorf("the total is %d, want %d still", got, inForce)
	}
}

func TestEveryWayOfSavingIsSeen(t *testing.T) {
	for name, save := range map[string]func(t *testing.T, path, content string){
		"in place":          write,
		"by rename":         saveByRename,
		"as a ConfigMap":    saveAsConfigMap,
		"behind a link":     saveBehindLink,
		"with a new folder": saveWithNewFolder,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(t.TempDir(), "c.yaml")
			save(t, path, total(1))
			w := watch(t, path)
			for n := 2; n <= 4; n++ {
				save(t, path, total(n))
				w.expectChangeTo(n)
			}
		})
	}
}

func saveByRename(t *testing.T, path, content string) {
	t.Helper()
	write(t, path+"~", content)
	must(t, os.Rename(path+"~", path))
}

// saveAsConfigMap does as the kubelet does, but leaves the old folder, so that only the swap can be noticed.
func saveAsConfigMap(t *testing.T, path, content string) {
	t.Helper()
	volume, name := filepath.Split(path)
	version := t.TempDir()
	write(t, filepath.Join(version, name), content)
	must(t, os.Symlink(version, volume+"..data_tmp"))
	must(t, os.Rename(volume+"..data_tmp", volume+"..data"))
	if _, err := os.Lstat(path); err != nil {
		must(t, os.Symlink(filepath.Join("..data", name), path))
	}
}

func saveBehindLink(t *testing.T, path, content string) {
	t.Helper()
	if _, err := os.Lstat(path); err != nil {
		must(t, os.Symlink(filepath.Join(t.TempDir(), "target.yaml"), path))
	}
	write(t, path, content)
}

func saveWithNewFolder(t *testing.T, path, content string) {
	t.Helper()
	folder := filepath.Dir(path)
	must(t, os.Rename(folder, filepath.Join(t.TempDir(), "old")))
	must(t, os.Mkdir(folder, 0o700))
	write(t, path, content)
}

func TestLastGoodSettingsStayInForce(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "c.yaml")
	write(t, path, total(1))
	w := watch(t, path)

	write(t, path, total(65))
	w.expectRefusal("c.yaml:2: reservations.total", 1)
	write(t, path, "")
	w.expectRefusal("the file is empty", 1)
	must(t, os.RemoveAll(filepath.Dir(path)))
	w.expectRefusal("no such file", 1)

	must(t, os.Mkdir(filepath.Dir(path), 0o700))
	write(t, path, total(2))
	w.expectChangeTo(2)
}
