package text

import (
	"fmt"
	"io"
	"os"
)

// ReadFile returns the text of a file of at most so many MiB.
func ReadFile(path string, limitMiB int64) (string, error) {
	in, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer in.Close()
	content, err := io.ReadAll(io.LimitReader(NewReader(in), limitMiB<<20+1))
	if err != nil {
		return "", err
	}
	if int64(len(content)) > limitMiB<<20 {
		return "", fmt.Errorf("%s: the file is over the limit of %d MiB", Printable(path), limitMiB)
	}
	return string(content), nil
}
