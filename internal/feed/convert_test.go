package feed_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/feed"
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
