package snapshot_test

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"berth.dev/berth/internal/snapshot"
)

// In this cluster, all that must never be saved has the word SECRET in it, and every name has acme.
var everything = trial{"everything", []string{"testdata/everything.yaml"}, []string{"berth", "volcano", "kai-scheduler", "yunikorn"}, noon}

func TestNothingLeaks(t *testing.T) {
	var plain, redacted bytes.Buffer
	if err := snapshot.Write(&plain, snapshot.FromManifests(everything.read(t), noon)); err != nil {
		t.Fatal(err)
	}
	must(snapshot.WriteRedacted(&redacted, snapshot.FromManifests(everything.read(t), noon), nil))(t)

	for _, leak := range regexp.MustCompile(`.{0,60}SECRET.{0,20}`).FindAllString(plain.String(), -1) {
		t.Errorf("the snapshot has %s", leak)
	}
	for _, leak := range regexp.MustCompile(`(?i).{0,60}(secret|acme|123456789012|10\.1\.2\.3).{0,20}`).FindAllString(redacted.String(), -1) {
		t.Errorf("the redacted snapshot has %s", leak)
	}
	for _, kept := range []string{`"kind":"PyTorchJob"`, `"reason":"Preempted"`, `"berth.dev/record"`, `\"outcome\":\"Waiting\"`, `\"reason\":\"NoRoom\"`} {
		if !strings.Contains(plain.String(), kept) || !strings.Contains(redacted.String(), kept) {
			t.Errorf("a snapshot lacks %s", kept)
		}
	}
}
