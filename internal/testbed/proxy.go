package testbed

import (
	"crypto/rand"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"

	"k8s.io/client-go/rest"
)

// An Interceptor answers a request that was meant for the API server. It may pass the request on, or not.
type Interceptor func(w http.ResponseWriter, r *http.Request, apiServer http.Handler)

// Proxy stands between a client and the API server, to watch requests or to make them fail.
type Proxy struct {
	// Kubeconfig is the path of a file that leads through the proxy.
	Kubeconfig string

	server *httptest.Server
}

// StartProxy serves on loopback until the proxy is closed.
func (c *Cluster) StartProxy(intercept Interceptor) (*Proxy, error) {
	target, err := url.Parse(c.config.Host)
	if err != nil {
		return nil, err
	}
	// The proxy adds no credentials: each client brings its own.
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(c.config))
	if err != nil {
		return nil, err
	}
	silent := log.New(io.Discard, "", 0) // clients that get killed are routine here
	apiServer := &httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      silent,
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		intercept(w, r, apiServer)
	}))
	server.EnableHTTP2 = true
	server.Config.ErrorLog = silent
	server.StartTLS()

	p := &Proxy{server: server, Kubeconfig: c.path("kubeconfig-" + rand.Text())}
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	if err := writeKubeconfig(p.Kubeconfig, server.URL, authority, c.config.BearerToken); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Close drops the proxy's connections and stops it.
func (p *Proxy) Close() {
	p.server.CloseClientConnections()
	p.server.Close()
}
