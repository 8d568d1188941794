package trace

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func readFaults(t *testing.T, content string, origin time.Duration) (*Faults, error) {
	t.Helper()
	jobs, err := readJobs(t, "submit,duration,gpus\n"+origin.String()+",1,1")
	if err != nil {
		t.Fatal(err)
	}
	return ReadFaults(save(t, content), []Node{{Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "d"}}, jobs)
}

func TestFaultsAreRead(t *testing.T) {
	const hour, day = time.Hour, 24 * time.Hour
	for name, each := range map[string]struct {
		content string
		origin  time.Duration
		want    Faults
	}{
		"ends, durations and neither": {
			content: "Node;Start;End;Duration;Cause\nb;1h;2h;;fan\na;1h;;30m\nc;3h",
			want:    Faults{Faults: []Fault{{"a", hour, 90 * time.Minute}, {"b", hour, 2 * hour}, {"c", 3 * hour, Never}}, Unread: []string{"Cause"}},
		},
		"dates, by the clock of the jobs": {
			content: "node,start,end\na,1970-01-01 06:00,1970-01-01 07:00\nb,1970-01-01 23:00,1970-01-02 01:00\nc,1970-01-02 03:00,1970-01-02 04:00",
			origin:  day, want: Faults{Faults: []Fault{{"b", 0, hour}, {"c", 3 * hour, 4 * hour}}, Early: 1},
		},
		"overlaps": {
			content: "node,start,end\na,2h,3h\na,1h,4h\na,4h,5h\na,6h,7h",
			want:    Faults{Faults: []Fault{{"a", hour, 5 * hour}, {"a", 6 * hour, 7 * hour}}},
		},
		"more nodes than there are, of another cluster": {
			content: "node,start,end\nv,1h,2h\nw,1h,2h\nx,1h,2h\ny,1h,2h\nz,1h,9h",
			want:    Faults{Faults: []Fault{{"a", hour, 2 * hour}, {"b", hour, 2 * hour}, {"c", hour, 2 * hour}, {"d", hour, 2 * hour}}, Strangers: 5, Dropped: 1},
		},
		"StepFun's events": {
			content: "\ufeff" + `[
				{"node_id": "y", "event_time": 0.5, "event_type": "fault_end"},
				{"node_id": "x", "event_time": 1, "event_type": "fault_start", "fault_type": {"Class": "GPU"}},
				{"node_id": "x", "event_time": 2, "event_type": "fault_start"},
				{"node_id": "x", "event_time": 3, "event_type": "fault_end"},
				{"node_id": "y", "event_time": 5, "event_type": "fault_start"},
				{"node_id": "x", "event_time": 4, "event_type": "fault_end"}]`,
			origin: day, want: Faults{Faults: []Fault{{"a", day, 4 * day}, {"c", 0, 12 * hour}, {"c", 5 * day, Never}}, Strangers: 2},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := readFaults(t, each.content, each.origin)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(each.want, *got); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}

func TestFaultyFaultsAreNamed(t *testing.T) {
	for content, want := range map[string]string{
		"":                                      "t.csv:1: there is no header row",
		"node,start,end\na,2030-01-31 09:00":    `t.csv:2: start: "2030-01-31 09:00" is over 10 years after the last job's submit`,
		"[\n{\"event_time\": \"3\"}]":           "t.csv: line 2: event_time: a string cannot stand here",
		"node,start\na,1h":                      "t.csv:1: the header row has no column named end",
		"node,start,end\na,2h,1h":               "t.csv:2: end: is before the start",
		"node,start,end\n,1h,2h":                "t.csv:2: node: the cell is empty",
		"node,start,end\na,1h,2h\nbb,1h,2h":     `t.csv: the cluster has the node "a", but none named "bb"`,
		"[]":                                    "t.csv: there are 0 events",
		"[\n{},\n{":                             "t.csv: line 3: ",
		`{"events": []}`:                        "t.csv: the JSON is not a list of events",
		`[{"event_time": 1}]`:                   "t.csv: event 1: it has no node_id",
		`[{"node_id": "a", "event_time": 1e9}]`: "t.csv: event 1: event_time must be a number of days",
		`[{"node_id": "a", "event_time": 1, "event_type": "down"}]`: `t.csv: event 1: event_type: "down" is not`,
	} {
		if _, err := readFaults(t, content, 0); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}
