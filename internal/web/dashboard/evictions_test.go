package dashboard

import (
	"fmt"
	"slices"
	"testing"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/inspect"
)

func TestEvictionsWithNoClaimantShareARowOnlyForOneCause(t *testing.T) {
	var r reading
	for i, cause := range []string{"node a has failed", "node a has failed", "node b has failed"} {
		n := inspect.Notice{Role: v1alpha1.VictimNotice}
		n.Pod, n.Gang, n.Message = fmt.Sprint("train-", i), "train", cause
		r.notices = append(r.notices, n)
	}
	var got []string
	for _, row := range r.evictionList() {
		got = append(got, fmt.Sprint(row.Pods, ": ", row.Message))
	}
	if want := []string{"2: node a has failed", "1: node b has failed"}; !slices.Equal(got, want) {
		t.Errorf("the rows are %q, want %q", got, want)
	}
}
