package userfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"

	"berth.dev/berth/internal/text"
)

// WriteFile replaces a file in one step, so that it is never seen empty or half written. It follows a link, and
// writes to a pipe or a device as it is, since a new file would take their place.
func WriteFile(path string, content []byte, perm fs.FileMode) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, content, perm)
	}
	return maybe.WriteFile(resolve(path), content, perm)
}

// CheckOutput returns, ahead of the work that fills it, why a file cannot be written or is one of some others that
// must be kept. It leaves the file as it is.
func CheckOutput(path string, others ...string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case err == nil && info.IsDir():
		return fmt.Errorf("%s is a folder", text.Printable(path))
	case err == nil && !info.Mode().IsRegular():
		return nil
	case err == nil && info.Mode()&0o200 == 0:
		return fmt.Errorf("%s is read-only", text.Printable(path))
	}
	for _, other := range others {
		if otherInfo, _ := os.Stat(other); os.SameFile(info, otherInfo) || resolve(other) == resolve(path) {
			return fmt.Errorf("it would overwrite %s, which this command also uses", text.Printable(other))
		}
	}
	probe, err := os.CreateTemp(filepath.Dir(resolve(path)), ".berth")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", text.Printable(path), errors.Unwrap(err))
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// resolve returns the absolute name of a file, which need not exist.
func resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return path
}
