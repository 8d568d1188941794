package testbed

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Root is the top of berth's checkout, found from the working directory.
func Root() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for !exists(filepath.Join(dir, "hack", "controlplane")) {
		if dir == filepath.Dir(dir) {
			return "", errors.New("the working directory is outside berth's checkout")
		}
		dir = filepath.Dir(dir)
	}
	return dir, nil
}

// Program finds a program in the checkout's bin folder.
// One in the folder that BERTH_TESTBED_BIN names wins, which is how to try another release of Kubernetes.
func Program(name string) (string, error) {
	if dir := os.Getenv("BERTH_TESTBED_BIN"); dir != "" && exists(filepath.Join(dir, name)) {
		return filepath.Join(dir, name), nil
	}
	root, err := Root()
	if err != nil {
		return "", err
	}
	path := filepath.Join(root, "bin", name)
	if !exists(path) {
		return "", fmt.Errorf("%s is missing: run `make test`, or `make build controlplane` to build without testing", path)
	}
	return path, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
