// Package userfile reads the files that users write: in the encodings that editors save, and up to a limit.
// It also writes the files that they ask for.
package userfile

import (
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"berth.dev/berth/internal/text"
)

// NewReader returns a file's text as UTF-8, without its byte-order mark.
func NewReader(in io.Reader) io.Reader {
	return transform.NewReader(in, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}

// ReadFile returns the text of a file of at most so many MiB.
func ReadFile(path string, limitMiB int64) (string, error) {
	in, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer in.Close()
	content, err := Read(in, limitMiB)
	if errors.Is(err, errTooLarge) {
		return "", fmt.Errorf("%s: %w", text.Printable(path), err)
	}
	return content, err
}

var errTooLarge = errors.New("the file is over the limit")

// Read is ReadFile for one that is open.
func Read(in io.Reader, limitMiB int64) (string, error) {
	content, err := io.ReadAll(io.LimitReader(NewReader(in), limitMiB<<20+1))
	if err != nil {
		return "", err
	}
	if int64(len(content)) > limitMiB<<20 {
		return "", fmt.Errorf("%w of %d MiB", errTooLarge, limitMiB)
	}
	return string(content), nil
}
