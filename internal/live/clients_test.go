package live

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"

	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/model"
)

// How connections are kept rests on the insides of client-go's transport, which an upgrade may change.
func TestBindingsHaveAConnectionEachAndKeepIt(t *testing.T) {
	var mu sync.Mutex
	var wave sync.WaitGroup
	connections := sets.New[string]()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		connections.Insert(r.RemoteAddr)
		mu.Unlock()
		wave.Done()
		wave.Wait()
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()

	authority := filepath.Join(t.TempDir(), "ca.crt") // a file, as in a pod
	if err := os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	clients, err := newClients(&rest.Config{Host: server.URL, TLSClientConfig: rest.TLSClientConfig{CAFile: authority}})
	if err != nil {
		t.Fatal(err)
	}
	for range 3 {
		wave.Add(bindsInFlight)
		var binds sync.WaitGroup
		for range bindsInFlight {
			binds.Go(func() {
				if err := clients.bind(t.Context(), engine.Binding{Pod: model.Key{Namespace: "team", Name: "train"}}, "", nil, false); err != nil {
					t.Error(err)
				}
			})
		}
		binds.Wait()
	}
	if len(connections) != bindsInFlight {
		t.Errorf("three waves of %d bindings took %d connections", bindsInFlight, len(connections))
	}
}
