package testbed

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"errors"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// makeProxyCertificate writes the one by which aggregated APIs know the API server. It is its own authority.
func (c *Cluster) makeProxyCertificate() error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	certificate, err := cert.NewSelfSignedCACert(cert.Config{CommonName: "front-proxy"}, key)
	if err != nil {
		return err
	}
	encoded, err1 := cert.EncodeCertificates(certificate)
	encodedKey, err2 := keyutil.MarshalPrivateKeyToPEM(key)
	return errors.Join(err1, err2, c.write("proxy.crt", encoded), c.write("proxy.key", encodedKey))
}

// StartRecorder runs berth record, which serves its history on the loopback port that is returned.
func (c *Cluster) StartRecorder(ctx context.Context, flags ...string) (_ *Process, port int, _ error) {
	ports, err := c.reservePorts(ctx, 1)
	if err != nil {
		return nil, 0, err
	}
	process, err := c.start("berth", append([]string{"record", "--kubeconfig=" + c.Kubeconfig, "--secure-listen=" + address(ports[0])}, flags...)...)
	return process, ports[0], err
}
