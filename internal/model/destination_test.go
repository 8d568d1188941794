package model

import "testing"

func TestDestinationsLeaveOutWhatNoPodCouldAskFor(t *testing.T) {
	for entry, want := range map[Destinations]int{
		`{"requests": {"cpu": "1"}}`: 2,
		`{"part": {"resource": "nvidia.com/gpu", "gpus": 2, "fraction": 500}}`: 2,
		`{"requests": {"cpu": "0"}}`:                                                     1,
		`{"requests": {"cpu": "-8"}}`:                                                    1,
		`{"part": {"resource": "nvidia.com/gpu", "gpus": 1}}`:                            1,
		`{"part": {"resource": "nvidia.com/gpu", "gpus": 1, "fraction": 1001}}`:          1,
		`{"part": {"resource": "nvidia.com/gpu", "gpus": 1, "memory": -1}}`:              1,
		`{"part": {"resource": "nvidia.com/gpu", "gpus": 9000000000000, "fraction": 1}}`: 1,
	} {
		if got := len((`[{"node": "sound"}, ` + entry + `]`).Split()); got != want {
			t.Errorf("with %s, %d are read, not %d", entry, got, want)
		}
	}
}
