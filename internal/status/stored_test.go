package status_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/model"
)

// The file has every field that berth stores in a cluster. It only ever grows: a field that is renamed needs a migration.
func TestWhatAReleaseHasStoredStillOpensWhole(t *testing.T) {
	stored, err := os.ReadFile("testdata/v1alpha1.json")
	if err != nil {
		t.Fatal(err)
	}
	var opened struct {
		GangStatus   v1alpha1.GangStatus `json:"gangStatus"`
		GangRecord   dialect.Record      `json:"gangRecord"`
		QueueRecord  dialect.QueueRecord `json:"queueRecord"`
		PodOutlook   v1alpha1.PodOutlook `json:"podOutlook"`
		Notice       v1alpha1.Notice     `json:"notice"`
		Destinations []model.Destination `json:"destinations"`
	}
	if err := json.Unmarshal(stored, &opened); err != nil {
		t.Fatal(err)
	}
	again, err := json.Marshal(opened)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(fieldsOf(t, stored), fieldsOf(t, again)); diff != "" {
		t.Errorf("-stored +opened:\n%s", diff)
	}
}

func fieldsOf(t *testing.T, text []byte) (fields map[string]any) {
	t.Helper()
	if err := json.Unmarshal(text, &fields); err != nil {
		t.Fatal(err)
	}
	return fields
}
