//go:build unix

package userfile

import (
	"fmt"
	"io"
	"os"
	"syscall"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectContent(t *testing.T, in io.Reader, want string) {
	t.Helper()
	if got, err := io.ReadAll(in); err != nil || string(got) != want {
		t.Errorf("read %q, %v, want %q", got, err, want)
	}
}

func open(t *testing.T, path string, flag int) *os.File {
	t.Helper()
	file, err := os.OpenFile(path, flag, 0)
	check(t, err)
	t.Cleanup(func() { check(t, file.Close()) })
	return file
}

func TestAFileIsWholeUntilItsSuccessorIs(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.WriteFile("report", []byte("old"), 0o600))
	check(t, os.Symlink("report", "link"))
	before := open(t, "report", os.O_RDONLY)

	check(t, CheckOutput("link"))
	check(t, WriteFile("link", []byte("new"), 0o666))
	expectContent(t, before, "old")
	expectContent(t, open(t, "report", os.O_RDONLY), "new")
	if info, err := os.Stat("report"); err != nil || info.Mode() != 0o600 {
		t.Errorf("the file is no longer private: %v, %v", info, err)
	}
	if left, _ := os.ReadDir("."); len(left) != 2 {
		t.Errorf("the folder holds %v", left)
	}
}

func TestAPipeIsWrittenToAndNotReplaced(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, syscall.Mkfifo("pipe", 0o600))
	reader := open(t, "pipe", os.O_RDONLY|syscall.O_NONBLOCK)

	check(t, CheckOutput("pipe"))
	check(t, WriteFile("pipe", []byte("rows"), 0o666))
	expectContent(t, reader, "rows")
}

func TestAnOutputIsRefusedWithItsCause(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.WriteFile("jobs.csv", nil, 0o600))
	check(t, os.WriteFile("kept", nil, 0o400))
	check(t, os.Symlink("jobs.csv", "soft"))
	check(t, os.Link("jobs.csv", "hard"))
	const overwrite = "it would overwrite jobs.csv, which this command also uses"
	for path, want := range map[string]string{
		"./jobs.csv": overwrite, "soft": overwrite, "hard": overwrite,
		"./unwritten": "it would overwrite unwritten, which this command also uses",
		".":           ". is a folder",
		"kept":        "kept is read-only",
		"absent/out":  "cannot write absent/out: no such file or directory",
		"out":         "<nil>",
	} {
		if got := fmt.Sprint(CheckOutput(path, "", "unwritten", "jobs.csv")); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}
