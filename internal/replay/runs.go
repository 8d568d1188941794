package replay

import (
	"bytes"
	"encoding/csv"
	"strconv"
	"time"

	"berth.dev/berth/internal/text"
)

// An outcome is how a pod's run ended, or a job.
type outcome string

const (
	undecided outcome = ""
	finished  outcome = "finished"
	evicted   outcome = "evicted"
	moved     outcome = "moved"
	failed    outcome = "failed"  // with its node
	overran   outcome = "overran" // it was released at its maxRuntime
)

// Runs is a CSV file with a row for each run of a pod, in the order that they ended.
type Runs struct {
	content bytes.Buffer
	rows    *csv.Writer
	cards   cards
}

// NewRuns returns one with only a header.
func NewRuns() *Runs {
	runs := &Runs{cards: cards{}}
	runs.rows = csv.NewWriter(&runs.content)
	runs.write("job", "pod", "node", "gpu", "start", "end", "outcome")
	return runs
}

// Bytes returns the file so far.
func (r *Runs) Bytes() []byte {
	r.rows.Flush()
	return r.content.Bytes()
}

func (r *Runs) add(p *pod, end time.Time, how outcome) {
	r.cards.release(p)
	r.write(text.Cell(p.job.Name), strconv.Itoa(p.Index), text.Cell(p.NodeName), p.card, asSeconds(p.Scheduled), asSeconds(end), string(how))
}

func (r *Runs) write(cells ...string) { _ = r.rows.Write(cells) } // a buffer cannot fail

func asSeconds(t time.Time) string {
	return strconv.FormatFloat(t.Sub(epoch).Round(time.Millisecond).Seconds(), 'f', -1, 64)
}
