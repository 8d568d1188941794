package dashboard

import (
	"context"
	"fmt"
	"testing"
	"time"

	"berth.dev/berth/internal/history"
)

func TestUseIsKeptForAboutADayInFewSamples(t *testing.T) {
	const day = 24 * 3600
	log := newUseLog(0)
	for at := range int64(3 * day) {
		log.note(fmt.Sprint("queue-", at%10), float64(1+at%10+at/10%2), at)
	}
	chart := log.chart(nil)
	if covered := 3*day - chart.Times[0]; len(chart.Times) > mostSamples || covered < day || covered > 2*day {
		t.Errorf("%d samples cover %d seconds", len(chart.Times), covered)
	}
	var last string
	for _, s := range chart.Series {
		last += fmt.Sprint(s.Queue, ":", s.GPUs[len(s.GPUs)-1], " ")
	}
	if want := "queue-9:11 queue-8:10 queue-7:9 queue-6:8 queue-5:7 queue-4:6 :14 "; last != want {
		t.Errorf("the chart ends with %q, want %q", last, want)
	}
}

// steadyUse is a history in which one queue has held 8 GPUs since some time.
type steadyUse struct {
	history.Reader
	since time.Time
}

func (s steadyUse) Usage(_ context.Context, q history.Query) (*history.Usage, error) {
	if q.Since.Before(s.since) {
		q.Since = s.since
	}
	rows := []history.Row{{Group: map[string]string{"queue": "lab"}, GPUHours: 8 * q.Until.Sub(q.Since).Hours()}}
	return &history.Usage{Since: q.Since, Until: q.Until, Rows: rows}, nil
}

func TestUseGoesBackAsFarAsTheHistory(t *testing.T) {
	b := newBoard(Options{})
	b.use.note("lab", 4, b.use.samples[0].at)
	b.recallUse(t.Context(), steadyUse{since: b.began.Add(-150 * time.Minute)})
	if got := fmt.Sprint(b.use.chart(nil).Series); got != "[{lab [8 8 8 4]}]" {
		t.Errorf("the chart has %s", got)
	}
}
