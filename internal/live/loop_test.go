package live

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/server"
	"berth.dev/berth/internal/testbed"
)

// A bench is a leader's loop and census, with no cluster behind them.
type bench struct {
	*loop
	census *census
	passes atomic.Int32
}

func startLoop(t *testing.T) *bench {
	t.Helper()
	b := &bench{loop: newLoop(engine.New(config.Default()), &server.Health{})}
	b.census = newCensus(b.loop, &inFlight{})
	b.lead()
	go b.census.run(t.Context())
	go b.run(t.Context(), func(*engine.Engine, engine.Decisions, time.Time) {
		b.passes.Add(1)
		b.census.outdate()
	})
	b.addNode("first")
	time.Sleep(time.Hour)
	return b
}

func (b *bench) addNode(name string) {
	b.post(message{apply: func(e *engine.Engine) { e.Set(ingest.Translator{}.Translate(testbed.Node(name, "a"))) }})
}

func (b *bench) expectGPUs(t *testing.T, want int64) {
	t.Helper()
	var got int64
	last, _ := b.census.latest()
	for _, amount := range last.Capacity {
		if amount.Resource == testbed.GPU {
			got = amount.Value / model.Whole
		}
	}
	if got != want {
		t.Errorf("the census has %d GPUs, want %d", got, want)
	}
}

func TestQuestionsAndScrapesCostNoPassAndNoCensus(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := startLoop(t)
		passes := b.passes.Load()
		first, _ := b.census.latest()
		for range 10 {
			b.catchUp()
			b.ask(func(*engine.Engine) {})
			time.Sleep(time.Minute)
		}
		if last, _ := b.census.latest(); b.passes.Load() != passes || last != first {
			t.Errorf("at rest there were %d passes, and a new census: %t", b.passes.Load()-passes, last != first)
		}
	})
}

func TestPassThatHangsFailsHealthAndHoldsUpNoWatchOrScrape(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := startLoop(t)
		resume := make(chan struct{})
		b.post(message{apply: func(*engine.Engine) { <-resume }})
		time.Sleep(time.Hour)
		b.addNode("second")
		b.expectGPUs(t, 8)
		if b.health.Check() == nil {
			t.Error("it counts as healthy while its pass hangs")
		}

		close(resume)
		time.Sleep(time.Minute)
		b.expectGPUs(t, 16)
		if err := b.health.Check(); err != nil {
			t.Error(err)
		}
	})
}
