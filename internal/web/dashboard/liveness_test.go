package dashboard

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/inspect"
	"berth.dev/berth/internal/testbed"
)

func TestFiguresThatOutliveTheirPodsShowThatBerthHasStopped(t *testing.T) {
	queue := &v1alpha1.Queue{ObjectMeta: metav1.ObjectMeta{Name: "lab"}, Status: v1alpha1.QueueStatus{RunningGangs: 1}}
	gang := &v1alpha1.Gang{ObjectMeta: metav1.ObjectMeta{Name: "train"}, Status: v1alpha1.GangStatus{Bound: 1}}
	gang.Status.Phase = v1alpha1.GangRunning
	member := testbed.Pod("train-0", testbed.InGang("train"), testbed.OnNode("n1"))
	now := time.Now()
	for _, test := range []struct {
		objects []runtime.Object
		lease   inspect.Lease
		want    string
	}{
		{objects: []runtime.Object{queue, gang, member}},
		{objects: []runtime.Object{queue, gang}, want: "it still counts the pods of /train"},
		{objects: []runtime.Object{queue}, want: "the queues still count gangs that have ended"},
		{objects: []runtime.Object{queue}, lease: inspect.Lease{Lapses: now.Add(time.Hour)}},
	} {
		b := frozenBoard(append(digestAll(test.objects, ingest.Translator{}), &digest{lease: &test.lease}), now, Options{})
		if early := b.silence(b.read(), now); early != "" {
			t.Errorf("berth is given no time to answer: %s", early)
		}
		if got := b.silence(b.read(), now.Add(longestLag)); !strings.Contains(got, test.want) || (got == "") != (test.want == "") {
			t.Errorf("the page says %q, want %q", got, test.want)
		}
	}
}
