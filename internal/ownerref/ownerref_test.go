package ownerref

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

func TestAnOwnerThatCannotBeOneIsNeverAskedFor(t *testing.T) {
	find := Finder(t.Context(), nil) // so a request would panic
	for _, ref := range []metav1.OwnerReference{
		{APIVersion: "batch/v1", Kind: "../other/Job", Name: "train"},
		{APIVersion: "batch/v1", Kind: "Job", Name: "a/b"},
		{APIVersion: "../v1", Kind: "Job", Name: "train"},
		{APIVersion: "v1", Kind: "Secret", Name: "token"},
	} {
		if _, err := find("team", &ref); !apierrors.IsNotFound(err) {
			t.Errorf("%+v: got %v, want that it is not found", ref, err)
		}
	}
}

func TestOwnersAreReadSideBySideAndEachOnce(t *testing.T) {
	const owners, podsOfEach = 3, 5
	var requests atomic.Int32
	allAsked := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == owners {
			close(allAsked)
		}
		select {
		case <-allAsked:
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write([]byte(`{"apiVersion": "batch/v1", "kind": "Job"}`))
		case <-r.Context().Done():
		}
	}))
	defer server.Close()
	find := Finder(t.Context(), dynamic.NewForConfigOrDie(&rest.Config{Host: server.URL}))
	var pods sync.WaitGroup
	for i := range owners * podsOfEach {
		pods.Go(func() {
			if _, err := find("team", &metav1.OwnerReference{APIVersion: "batch/v1", Kind: "Job", Name: fmt.Sprint("job-", i%owners)}); err != nil {
				t.Error(err)
			}
		})
	}
	if pods.Wait(); requests.Load() != owners {
		t.Errorf("%d requests for %d owners", requests.Load(), owners)
	}
}
