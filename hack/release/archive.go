package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// A member of a tar file is a link if it names another. None has a time or an owner, which would differ between builds.
type member struct {
	name    string
	mode    int64
	content []byte
	linksTo string
}

func writeTar(to io.Writer, members ...member) error {
	w := tar.NewWriter(to)
	for _, m := range members {
		header := tar.Header{Name: m.name, Mode: m.mode, Size: int64(len(m.content)), Linkname: m.linksTo}
		if m.linksTo != "" {
			header.Typeflag = tar.TypeLink
		}
		if err := w.WriteHeader(&header); err != nil {
			return err
		}
		if _, err := w.Write(m.content); err != nil {
			return err
		}
	}
	return w.Close()
}

func (p program) writeArchive(path string) error {
	license, err := os.ReadFile(filepath.Join(root, "LICENSE"))
	if err != nil {
		return err
	}
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	err = writeTar(zipped,
		member{name: "berth", mode: 0o755, content: p.content},
		member{name: "kubectl-berth", mode: 0o755, linksTo: "berth"},
		member{name: "kubectl_complete-berth", mode: 0o755, linksTo: "berth"},
		member{name: "LICENSE", mode: 0o644, content: license})
	if err := errors.Join(err, zipped.Close()); err != nil {
		return err
	}
	return os.WriteFile(path, archive.Bytes(), 0o644)
}
