package main

import (
	"bytes"
	"io"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// image holds the program and nothing else. Its user is a number, since only that can a kubelet tell from root.
func (p program) image(version string) (v1.Image, error) {
	var files bytes.Buffer
	if err := writeTar(&files, member{name: "bin/", mode: 0o755}, member{name: "bin/berth", mode: 0o755, content: p.content}); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(files.Bytes())), nil }
	layer, err := tarball.LayerFromOpener(open, tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	bare, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: p.os, Architecture: p.arch, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Entrypoint: []string{"/bin/berth"}, Env: []string{"PATH=/bin"}, User: "65532:65532",
			Labels: map[string]string{"org.opencontainers.image.title": "berth", "org.opencontainers.image.version": version},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(bare, layer)
}

// writeImage writes what docker load reads.
func (p program) writeImage(path string, tag name.Tag) error {
	image, err := p.image(tag.TagStr())
	if err != nil {
		return err
	}
	return tarball.WriteToFile(path, tag, image)
}

// push puts the images of all the programs under one tag, with the credentials that docker login saved.
func push(tag name.Tag, programs []program) error {
	index := mutate.IndexMediaType(empty.Index, types.DockerManifestList)
	for _, p := range programs {
		image, err := p.image(tag.TagStr())
		if err != nil {
			return err
		}
		platform := &v1.Platform{OS: p.os, Architecture: p.arch}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: platform}})
	}
	return remote.WriteIndex(tag, index, remote.WithAuthFromKeychain(authn.DefaultKeychain))
}
