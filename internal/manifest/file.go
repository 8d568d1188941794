package manifest

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"berth.dev/berth/internal/text"
	"berth.dev/berth/internal/userfile"
)

var extensions = []string{".yaml", ".yml", ".json"}

// joinedMark is the byte-order mark of a file that was appended to another.
var joinedMark = []byte("\n\ufeff")

// file is one input, as UTF-8.
type file struct {
	path string
	name string // fit to print
	text []byte
	// isSnapshot is set once its header has been seen.
	isSnapshot bool
}

// loader reads files until maxInputBytes are spent.
type loader struct {
	extensions []string
	files      []*file
	spent      int64
}

func load(paths []string, stdin io.Reader, extensions []string) ([]*file, error) {
	l := loader{extensions: extensions}
	for _, path := range paths {
		if err := l.path(path, stdin); err != nil {
			return nil, err
		}
	}
	return l.files, nil
}

func (l *loader) path(path string, stdin io.Reader) error {
	if path == "-" {
		return l.read(&file{path: path, name: "stdin"}, stdin, 0)
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if info.IsDir() {
		return l.folder(path)
	}
	return l.file(path)
}

// folder passes over hidden names, which hold the likes of .github and editors' copies.
func (l *loader) folder(path string) error {
	children, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	for _, child := range children {
		switch name := child.Name(); {
		case strings.HasPrefix(name, "."):
		case child.IsDir():
			err = l.folder(filepath.Join(path, name))
		case slices.Contains(l.extensions, strings.ToLower(filepath.Ext(name))):
			err = l.file(filepath.Join(path, name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) file(path string) error {
	in, err := os.Open(path)
	if err != nil {
		return err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	return l.read(&file{path: path, name: text.Printable(path)}, in, info.Size())
}

// read makes room for the likely size at once, since growing into that of a dump would take several times as much.
func (l *loader) read(f *file, in io.Reader, size int64) error {
	if l.spent+size > maxInputBytes {
		return tooMuch(f.name)
	}
	in = userfile.NewReader(bufio.NewReaderSize(in, 1<<16))
	content, err := readAll(io.LimitReader(in, maxInputBytes-l.spent+1), size)
	if err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	if l.spent += int64(len(content)); l.spent > maxInputBytes {
		return tooMuch(f.name)
	}
	if bytes.Contains(content, joinedMark) {
		content = bytes.ReplaceAll(content, joinedMark, []byte("\n"))
	}
	f.text, l.files = content, append(l.files, f)
	return nil
}

func tooMuch(name string) error {
	return fmt.Errorf("%s: the input is over the limit of %d GiB", name, maxInputBytes>>30)
}

func readAll(in io.Reader, size int64) ([]byte, error) {
	if size == 0 {
		return io.ReadAll(in)
	}
	content := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err := content.ReadFrom(in)
	return content.Bytes(), err
}
