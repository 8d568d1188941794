package main

import (
	"archive/tar"
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

var programs = []program{{"linux", "amd64", []byte("one")}, {"linux", "arm64", []byte("two")}, {"darwin", "arm64", []byte("three")}}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	check(t, err)
	return string(content)
}

func TestEveryFileOfAReleaseUnpacksAndHasItsChecksum(t *testing.T) {
	out, again, unpacked, tag := t.TempDir(), t.TempDir(), t.TempDir(), name.MustParseReference("berth:v1.2.3").(name.Tag)
	check(t, pack(out, tag, programs))
	check(t, pack(again, tag, programs))

	var want string
	for _, file := range []string{"darwin_arm64.tar.gz", "linux_amd64.image.tar", "linux_amd64.tar.gz", "linux_arm64.image.tar", "linux_arm64.tar.gz"} {
		want += fmt.Sprintf("%x  berth_v1.2.3_%s\n", sha256.Sum256([]byte(read(t, again, "berth_v1.2.3_"+file))), file)
	}
	if got := read(t, out, "checksums.txt"); got != want {
		t.Errorf("the checksums are\n%s\nand those of a second packing\n%s", got, want)
	}
	check(t, exec.Command("tar", "-xzf", filepath.Join(out, "berth_v1.2.3_darwin_arm64.tar.gz"), "-C", unpacked).Run())
	for _, command := range []string{"berth", "kubectl-berth", "kubectl_complete-berth"} {
		if _, err := exec.LookPath(filepath.Join(unpacked, command)); err != nil || read(t, unpacked, command) != "three" {
			t.Errorf("%s is not the program: %v", command, err)
		}
	}
	image, err := tarball.ImageFromPath(filepath.Join(out, "berth_v1.2.3_linux_arm64.image.tar"), &tag)
	check(t, err)
	expectImageOf(t, programs[1], image)
}

func TestOneTagServesEachArchitecture(t *testing.T) {
	t.Setenv("HOME", t.TempDir()) // away from the user's own credentials
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	tag, err := name.NewTag(strings.TrimPrefix(server.URL, "http://") + "/berth:v1.2.3")
	check(t, err)
	check(t, push(tag, programs[:2]))
	for _, p := range programs[:2] {
		image, err := remote.Image(tag, remote.WithPlatform(v1.Platform{OS: p.os, Architecture: p.arch}))
		check(t, err)
		expectImageOf(t, p, image)
	}
}

func expectImageOf(t *testing.T, p program, image v1.Image) {
	t.Helper()
	check(t, validate.Image(image))
	config, err := image.ConfigFile()
	check(t, err)
	if config.Architecture != p.arch || config.Config.User != "65532:65532" {
		t.Errorf("the image is for %s, as user %q", config.Architecture, config.Config.User)
	}
	flat := mutate.Extract(image)
	defer flat.Close()
	for files := tar.NewReader(flat); ; {
		header, err := files.Next()
		check(t, err) // the entry point must come before the end
		if "/"+header.Name == config.Config.Entrypoint[0] {
			if content, _ := io.ReadAll(files); string(content) != string(p.content) || header.Mode != 0o755 {
				t.Errorf("the entry point holds %q, with mode %o", content, header.Mode)
			}
			return
		}
	}
}
