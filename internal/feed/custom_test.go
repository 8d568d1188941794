package feed_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/feed"
	"berth.dev/berth/internal/kinds"
)

func TestConvertClampsQuantitiesWhereverTheyAreAndNothingElse(t *testing.T) {
	var stored unstructured.Unstructured
	if err := stored.UnmarshalJSON([]byte(`{"kind": "Queue", "spec": {"parent": "1e100", "pools": [{"name": "a", "limit": {"cpu": "1e999999999"}}]}}`)); err != nil {
		t.Fatal(err)
	}
	var queue v1alpha1.Queue
	if err := feed.Convert(&stored, &queue); err != nil {
		t.Fatal(err)
	}
	if limit := queue.Spec.Pools[0].Limit.Cpu().AsApproximateFloat64(); queue.Spec.Parent != "1e100" || limit < 1e29 || limit > 1e31 {
		t.Errorf("the parent is %q, and the limit %g", queue.Spec.Parent, limit)
	}
}

func TestOnlyAnErrorFromTheServerFailsAWatchOfCustomResources(t *testing.T) {
	const added = `{"type": "ADDED", "object": {"metadata": {"name": "a", "resourceVersion": "7"}}}`
	for name, c := range map[string]struct {
		body  string
		isCut bool
		want  []watch.EventType
	}{
		"it ends":                  {added, false, []watch.EventType{watch.Added}},
		"it is cut before any":     {"", true, nil},
		"it is cut between events": {added, true, []watch.EventType{watch.Added}},
		"it is cut within one":     {added + added[:40], true, []watch.EventType{watch.Added}},
		"it has expired":           {`{"type": "ERROR", "object": {"code": 410}}`, false, []watch.EventType{watch.Error}},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				if c.body != "" {
					_, _ = io.WriteString(w, c.body)
					_ = http.NewResponseController(w).Flush()
				}
				if c.isCut {
					panic(http.ErrAbortHandler)
				}
			}))
			defer server.Close()
			reader, err := feed.NewReader(&rest.Config{Host: server.URL})
			if err != nil {
				t.Fatal(err)
			}
			changes, err := reader.All(kinds.Queues).WatchWithContext(t.Context(), metav1.ListOptions{})
			if err != nil {
				t.Fatal(err)
			}
			var got []watch.EventType
			for event := range changes.ResultChan() {
				got = append(got, event.Type)
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got the events %v, want %v", got, c.want)
			}
		})
	}
}
