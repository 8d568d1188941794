package explain

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/inspect"
)

func TestAQueueHasRowsOnlyForItsOwnResources(t *testing.T) {
	eight := func(name corev1.ResourceName) corev1.ResourceList {
		return corev1.ResourceList{name: resource.MustParse("8")}
	}
	queue := func(name string, amounts inspect.Amounts) inspect.Queue {
		return inspect.Queue{Name: name, State: v1alpha1.QueueOpen, Amounts: amounts}
	}
	status := Status{Queues: []inspect.Queue{
		queue("amd", inspect.Amounts{Used: eight("amd.com/gpu")}),
		queue("idle", inspect.Amounts{}),
		queue("limited", inspect.Amounts{Used: eight("nvidia.com/gpu"), Limit: eight("amd.com/gpu")}),
		queue("waits", inspect.Amounts{Wanted: eight("nvidia.com/gpu")}),
	}}
	var got []string
	for _, row := range status.queueTable()[1:] {
		got = append(got, strings.TrimSpace(strings.Join(row, " ")))
	}
	want := []string{
		"amd amd.com/gpu - 8 - - - - 0 0",
		"idle nvidia.com/gpu - - - - - - 0 0",
		"limited nvidia.com/gpu - 8 - - - - 0 0",
		"amd.com/gpu - - - - - 8",
		"waits nvidia.com/gpu - - - 8 - - 0 0",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
