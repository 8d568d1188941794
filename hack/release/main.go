// Release builds berth for each platform, and packs it into archives and container images. It needs no Docker and no
// base image, and the same source gives the same bytes. Run it with `make release` or `make image`.
package main

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
)

const root = "../.."

// A program is berth, built for one platform.
type program struct {
	os, arch string
	content  []byte
}

func main() {
	log.SetFlags(0)
	version := flag.String("version", "dev", "what berth version prints, and the image's tag")
	platforms := flag.String("platforms", "linux/amd64", "the systems to build for, separated by spaces")
	repository := flag.String("image", "berth", "the image's repository")
	out := flag.String("out", "", "the folder for archives, images and checksums; with none, the image is pushed")
	flag.Parse()
	if err := run(*repository, *version, strings.Fields(*platforms), *out); err != nil {
		log.Fatal("release: ", err)
	}
}

func run(repository, version string, platforms []string, out string) error {
	tag, err := name.NewTag(repository + ":" + version)
	if err != nil {
		return err
	}
	programs := make([]program, len(platforms))
	for i, platform := range platforms {
		log.Print("Building berth for ", platform)
		if programs[i], err = build(platform, version); err != nil {
			return fmt.Errorf("build for %s: %w", platform, err)
		}
	}
	if out == "" {
		log.Print("Pushing ", tag)
		return push(tag, programs)
	}
	return pack(out, tag, programs)
}

func build(platform, version string) (p program, err error) {
	dir, err := os.MkdirTemp("", "berth-release-")
	if err != nil {
		return p, err
	}
	defer os.RemoveAll(dir)
	p.os, p.arch, _ = strings.Cut(platform, "/")
	cmd := exec.Command("go", "-C", root, "build", "-trimpath", "-ldflags=-s -w -X berth.dev/berth/internal/cli.version="+version, "-o", dir, "./cmd/berth")
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+p.os, "GOARCH="+p.arch), os.Stderr
	if err := cmd.Run(); err != nil {
		return p, err
	}
	p.content, err = os.ReadFile(filepath.Join(dir, "berth"))
	return p, err
}

// pack writes an archive of each program and an image of each for Linux, and then the checksums of all that is in out.
func pack(out string, tag name.Tag, programs []program) error {
	for _, p := range programs {
		stem := filepath.Join(out, fmt.Sprintf("berth_%s_%s_%s", tag.TagStr(), p.os, p.arch))
		if err := p.writeArchive(stem + ".tar.gz"); err != nil {
			return err
		}
		if p.os == "linux" {
			if err := p.writeImage(stem+".image.tar", tag); err != nil {
				return err
			}
		}
	}
	files, err := os.ReadDir(out)
	if err != nil {
		return err
	}
	var sums []byte
	for _, file := range files {
		content, err := os.ReadFile(filepath.Join(out, file.Name()))
		if err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(content), file.Name())
	}
	return os.WriteFile(filepath.Join(out, "checksums.txt"), sums, 0o644)
}
