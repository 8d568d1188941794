package explain

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/inspect"
	"berth.dev/berth/internal/text"
)

// WriteTable writes the status for people.
func (s *Status) WriteTable(out io.Writer) error {
	if err := text.WriteTables(out, s.queueTable(), s.runningTable(), s.waitingTable()); err != nil {
		return err
	}
	return writeNotes(out, s.Notes)
}

func (s *Status) queueTable() text.Table {
	table := text.Table{{"QUEUE", "RESOURCE", "PROMISED", "USED", "BORROWED", "WANTED", "SHARE", "LIMIT", "RUNNING", "WAITING", "NOTE"}}
	resources := inspect.Resources(s.Queues)
	for _, q := range s.Queues {
		name, rest := strings.Repeat("  ", q.Depth)+q.Name, []string{strconv.Itoa(int(q.RunningGangs)), strconv.Itoa(int(q.WaitingGangs)), queueNote(&q)}
		for _, resource := range resourcesOf(&q, resources) {
			row, in := []string{name, resource.String()}, q.In(resource.Pool)
			for _, list := range []corev1.ResourceList{in.Promised, in.Used, in.Borrowed, in.Wanted, in.Share, in.Limit} {
				row = append(row, cmp.Or(amount(list, resource.Name), "-"))
			}
			table, name, rest = append(table, append(row, rest...)), "", make([]string, len(rest))
		}
	}
	return table
}

// resourcesOf returns those that a queue is promised, is limited to, uses or wants, or else the first.
func resourcesOf(q *inspect.Queue, all []inspect.Resource) []inspect.Resource {
	own := slices.DeleteFunc(slices.Clone(all), func(r inspect.Resource) bool {
		in := q.In(r.Pool)
		_, isLimited := in.Limit[r.Name]
		return !isLimited && !in.Asks(r.Name) && new(in.Promised[r.Name]).IsZero()
	})
	if len(own) == 0 {
		return all[:1]
	}
	return own
}

func queueNote(q *inspect.Queue) string {
	var notes []string
	if q.State != v1alpha1.QueueOpen {
		notes = append(notes, string(q.State))
	}
	if q.EvictionsPaused {
		notes = append(notes, "evictions paused")
	}
	return strings.Join(slices.DeleteFunc(append(notes, q.Message), func(note string) bool { return note == "" }), "; ")
}

func (s *Status) runningTable() text.Table {
	return s.gangTable(s.Running, []string{"RUNNING", "QUEUE", "PODS", "GPUS", "AGE"}, func(like []inspect.Gang) []string {
		pods, gpus, since := int32(0), 0.0, like[0].Started
		for _, g := range like {
			if pods, gpus = pods+g.Bound, gpus+g.GPUs(); g.Started.Before(since) {
				since = g.Started
			}
		}
		return []string{strconv.Itoa(int(pods)), orDash(gpus), s.age(since)}
	})
}

func (s *Status) waitingTable() text.Table {
	return s.gangTable(s.Waiting, []string{"WAITING", "QUEUE", "PLACE", "PODS", "AGE", "EXPECTED", "REASON", "MESSAGE"}, func(like []inspect.Gang) []string {
		first, pods, expected := &like[0], int32(0), "-"
		for _, g := range like {
			pods += g.Waiting
		}
		if at := first.ExpectedStart.Time; !at.IsZero() {
			expected = duration.HumanDuration(max(at.Sub(s.now), 0))
		}
		return []string{inspect.PlaceInWords(first.Place), strconv.Itoa(int(pods)), s.age(first.Created), expected, first.Reason, first.Message}
	})
}

// gangTable has one row for like gangs, under the name of the first.
func (s *Status) gangTable(gangs []inspect.Gang, header []string, cells func(like []inspect.Gang) []string) text.Table {
	table := text.Table{append([]string{"NAMESPACE"}, header...)}
	for _, like := range fold(gangs) {
		name := like[0].Name
		if len(like) > 1 {
			name += fmt.Sprintf(" and %d more", len(like)-1)
		}
		table = append(table, append([]string{like[0].Namespace, name, cmp.Or(like[0].Queue, "-")}, cells(like)...))
	}
	if s.Namespace != "" {
		for i := range table {
			table[i] = table[i][1:]
		}
	}
	return table
}

func (s *Status) age(since time.Time) string {
	if since.IsZero() {
		return "-"
	}
	return duration.HumanDuration(max(s.now.Sub(since), 0))
}

func orDash(gpus float64) string {
	if gpus == 0 {
		return "-"
	}
	return strconv.FormatFloat(math.Round(gpus*100)/100, 'f', -1, 64)
}

// mostUnfolded is how many like gangs are still listed one by one.
const mostUnfolded = 5

// fold keeps a list's order, and puts together a sweep: gangs with one queue and reason, and like names.
func fold(gangs []inspect.Gang) (rows [][]inspect.Gang) {
	type likeness struct{ namespace, stem, queue, reason string }
	likenesses, alike := make([]likeness, len(gangs)), map[likeness][]inspect.Gang{}
	for i, g := range gangs {
		likenesses[i] = likeness{g.Namespace, stemOf(&g), g.Queue, g.Reason}
		alike[likenesses[i]] = append(alike[likenesses[i]], g)
	}
	for i, g := range gangs {
		if all := alike[likenesses[i]]; len(all) <= mostUnfolded {
			rows = append(rows, gangs[i:i+1])
		} else if all[0].ID == g.ID {
			rows = append(rows, all)
		}
	}
	return rows
}

// stemOf drops the numbers from a name. It goes by the owner's, or by the pod's generateName, which have no random end.
func stemOf(g *inspect.Gang) string {
	name := g.Name
	if len(g.Members) > 0 {
		name = cmp.Or(g.Members[0].Stem, name)
	}
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return '0' <= r && r <= '9' }), "")
}
