package replay

import "time"

// mostPeriods bounds a timeline. It is even, since neighbours are merged in pairs.
const mostPeriods = 400

// A timeline is a replay's course in periods of one length, which doubles as often as it takes to keep them few.
type timeline struct {
	periods []Period
	// length is that of each period but the last, and booked is where the last ends.
	length, booked float64
	busy, waiting  float64
}

// A Period is a stretch of a replay. Its times are seconds since the first submission.
type Period struct {
	From, To float64
	// BusyGPUSeconds were used by pods on nodes, and WaitingGPUSeconds asked for by the others.
	BusyGPUSeconds, WaitingGPUSeconds float64
	LostGPUHours                      float64
}

// level notes how many GPUs are in use, and waited for, from now on.
func (t *timeline) level(now time.Time, busy, waiting float64) {
	if busy != t.busy || waiting != t.waiting {
		t.book(now)
		t.busy, t.waiting = busy, waiting
	}
}

func (t *timeline) lose(now time.Time, gpuHours float64) {
	if t.book(now); len(t.periods) > 0 { // no work is lost before any time has passed
		t.periods[len(t.periods)-1].LostGPUHours += gpuHours
	}
}

// book extends the periods up to now.
func (t *timeline) book(now time.Time) {
	until := now.Sub(epoch).Seconds()
	for t.length = max(t.length, 1); until > t.length*mostPeriods; {
		t.coarsen()
	}
	for t.booked < until {
		if t.booked == t.length*float64(len(t.periods)) {
			t.periods = append(t.periods, Period{From: t.booked})
		}
		last := &t.periods[len(t.periods)-1]
		last.To = min(last.From+t.length, until)
		last.BusyGPUSeconds += t.busy * (last.To - t.booked)
		last.WaitingGPUSeconds += t.waiting * (last.To - t.booked)
		t.booked = last.To
	}
}

func (t *timeline) coarsen() {
	for i, p := range t.periods {
		if i%2 == 0 {
			t.periods[i/2] = p
			continue
		}
		pair := &t.periods[i/2]
		pair.To = p.To
		pair.BusyGPUSeconds += p.BusyGPUSeconds
		pair.WaitingGPUSeconds += p.WaitingGPUSeconds
		pair.LostGPUHours += p.LostGPUHours
	}
	t.periods, t.length = t.periods[:(len(t.periods)+1)/2], 2*t.length
}
