// Package testbed runs a real Kubernetes control plane on loopback, and berth against it,
// for the end-to-end tests, the demo and the benchmark. Its programs come from `make controlplane`.
package testbed

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/api/v1alpha1"
)

// Options say what runs beside etcd and kube-apiserver from the start.
type Options struct {
	// Controllers runs kube-controller-manager, so that Jobs, Deployments and DaemonSets make pods.
	Controllers bool
	// Kubelets runs kwok, so that bound pods run and deleted pods go.
	Kubelets bool
}

// Cluster is a running control plane with berth's CRDs, and no nodes or scheduler.
// Its Client, Clientset and Kubeconfig are an administrator's, with no rate limit.
type Cluster struct {
	client.Client
	*sandbox

	Clientset  kubernetes.Interface
	Kubeconfig string // the path of a file

	Etcd, APIServer *Process

	config *rest.Config
	store  string // etcd's URL
}

// Start returns once the cluster serves Gangs and Queues. The caller must Stop it.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	box, err := newSandbox()
	if err != nil {
		return nil, err
	}
	c := &Cluster{sandbox: box}
	steps := []func(context.Context) error{c.startAPIServer, c.installCRDs}
	if options.Controllers {
		steps = append(steps, c.startControllers)
	}
	if options.Kubelets {
		steps = append(steps, c.startKubelets)
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			c.Stop()
			return nil, err
		}
	}
	return c, nil
}

// Await repeats check until it returns nil. It gives up when ctx ends, or when one of the cluster's processes crashes.
func (c *Cluster) Await(ctx context.Context, check func() error) error {
	for {
		err := check()
		if err == nil {
			return nil
		}
		if crash := c.Crashed(); crash != nil {
			return crash
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("gave up waiting (%w): %w", ctx.Err(), err)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func (c *Cluster) startAPIServer(ctx context.Context) error {
	ports, err := c.reservePorts(ctx, 3)
	if err != nil {
		return err
	}
	store, peer, server := "http://"+address(ports[0]), "http://"+address(ports[1]), "https://"+address(ports[2])
	c.store = store
	c.Etcd, err = c.start("etcd", "--data-dir="+c.path("etcd"), "--unsafe-no-fsync", "--log-level=warn", "--quota-backend-bytes=8000000000",
		"--listen-client-urls="+store, "--advertise-client-urls="+store, "--listen-peer-urls="+peer)
	if err != nil {
		return err
	}
	if err := c.makeCredentials(server); err != nil {
		return err
	}
	c.APIServer, err = c.start("kube-apiserver",
		"--etcd-servers="+store,
		"--bind-address="+loopback,
		"--secure-port="+strconv.Itoa(ports[2]),
		"--tls-cert-file="+c.path("serving.crt"),
		"--tls-private-key-file="+c.path("serving.key"),
		"--token-auth-file="+c.path("tokens.csv"),
		"--authorization-mode=RBAC",
		// With these it can pass requests on to an aggregated API.
		"--proxy-client-cert-file="+c.path("proxy.crt"),
		"--proxy-client-key-file="+c.path("proxy.key"),
		"--requestheader-client-ca-file="+c.path("proxy.crt"),
		"--requestheader-username-headers=X-Remote-User",
		"--service-account-issuer="+server,
		"--service-account-key-file="+c.path("signing.key"),
		"--service-account-signing-key-file="+c.path("signing.key"),
		"--service-cluster-ip-range=10.96.0.0/24",
		// A loopback address may be advertised only if it is never published as an endpoint.
		"--advertise-address="+loopback,
		"--endpoint-reconciler-type=none",
		// Both wait for controllers that do not run here.
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
		"--enable-admission-plugins=OwnerReferencesPermissionEnforcement", // as on OpenShift, which asks more rights of berth
	)
	if err != nil {
		return err
	}
	if err := c.connect(); err != nil {
		return err
	}
	return c.Await(ctx, func() error { return c.Ready(ctx) })
}

// Ready returns an error unless the API server, and its store, can serve.
func (c *Cluster) Ready(ctx context.Context) error {
	return c.Clientset.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
}

// makeCredentials writes the server's keys, and a kubeconfig that trusts them.
func (c *Cluster) makeCredentials(server string) error {
	certificate, servingKey, err := cert.GenerateSelfSignedCertKey(loopback, nil, nil)
	if err != nil {
		return err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	c.config = &rest.Config{
		Host:            server,
		BearerToken:     rand.Text(),
		TLSClientConfig: rest.TLSClientConfig{CAData: certificate},
		QPS:             -1,
		WarningHandler:  rest.NoWarnings{},
	}
	c.Kubeconfig = c.path("kubeconfig")
	return errors.Join(
		c.write("serving.crt", certificate),
		c.write("serving.key", servingKey),
		c.write("signing.key", signingKey),
		c.makeProxyCertificate(),
		c.write("tokens.csv", []byte(c.config.BearerToken+",admin,admin,system:masters\n")),
		writeKubeconfig(c.Kubeconfig, server, certificate, c.config.BearerToken),
	)
}

// KubeconfigOf returns the path of a file with the credentials that a kubelet would give a pod.
func (c *Cluster) KubeconfigOf(ctx context.Context, pod *corev1.Pod) (string, error) {
	request, err := c.Clientset.CoreV1().ServiceAccounts(pod.Namespace).CreateToken(ctx, pod.Spec.ServiceAccountName, &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{BoundObjectRef: &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: pod.Name}},
	}, metav1.CreateOptions{})
	if err != nil {
		return "", err
	}
	path := c.path("kubeconfig-" + rand.Text())
	return path, writeKubeconfig(path, c.config.Host, c.config.CAData, request.Status.Token)
}

func writeKubeconfig(path, server string, authority []byte, token string) error {
	const name = "berth-testbed"
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: server, CertificateAuthorityData: authority}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, path)
}

func (c *Cluster) connect() (err error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return err
	}
	if c.Clientset, err = kubernetes.NewForConfig(c.config); err != nil {
		return err
	}
	c.Client, err = client.New(c.config, client.Options{Scheme: scheme, FieldValidation: "Strict", Log: klog.Background()})
	return err
}

func (c *Cluster) installCRDs(ctx context.Context) error {
	crds, err := Parse(v1alpha1.CRDs())
	if err != nil {
		return err
	}
	if err := c.CreateAll(ctx, crds...); err != nil {
		return err
	}
	return c.Await(ctx, func() error {
		return errors.Join(c.List(ctx, &v1alpha1.GangList{}), c.List(ctx, &v1alpha1.QueueList{}))
	})
}
