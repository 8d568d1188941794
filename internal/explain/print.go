package explain

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/inspect"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/internal/text"
)

// mostShown bounds the gangs, and the evictions, that one explanation prints. JSON and YAML have them all.
const mostShown = 5

// A page is paragraphs of labelled lines. Whatever goes on it stays text.
type page struct {
	strings.Builder
	now time.Time
}

func (p *page) heading(format string, args ...any) {
	if p.Len() > 0 {
		p.WriteString("\n")
	}
	p.WriteString(text.Printable(fmt.Sprintf(format, args...)) + "\n")
}

// line writes a value, unless that is empty.
func (p *page) line(label, value string) {
	if value != "" {
		_, _ = fmt.Fprintf(p, "  %-12s %s\n", label, text.Printable(value)) // a Builder never fails
	}
}

func (p *page) time(t time.Time) string {
	switch stamp := t.UTC().Format(time.RFC3339); {
	case t.IsZero():
		return ""
	case t.After(p.now):
		return stamp + ", in " + duration.HumanDuration(t.Sub(p.now))
	default:
		return stamp + ", " + duration.HumanDuration(p.now.Sub(t)) + " ago"
	}
}

// WriteTable writes the explanation for people.
func (e *Explanation) WriteTable(out io.Writer) error {
	p := &page{now: e.now}
	if e.Pod != nil && e.Pod.Gang.Kind != inspect.KindPod {
		p.heading("Pod %s/%s: %s", e.Pod.Gang.Namespace, e.Pod.Name, e.Pod.Phase)
		if p.pod(e.Pod); !slices.ContainsFunc(e.Gangs, func(g inspect.Gang) bool { return g.Message == e.Pod.Message }) {
			p.line("Waits:", because(e.Pod.Reason, e.Pod.Message))
		}
	}
	for i := range e.Gangs[:min(len(e.Gangs), mostShown)] {
		g, isThePod := e.Gangs[i], e.Pod != nil && e.Pod.Gang.Kind == inspect.KindPod
		if isThePod {
			g.Phase = cmp.Or(g.Phase, v1alpha1.GangPhase(e.Pod.Phase))
		}
		if p.gang(&g, e.Queues); isThePod {
			p.pod(e.Pod)
		}
	}
	if rest := e.Gangs[min(len(e.Gangs), mostShown):]; len(rest) > 0 {
		p.heading("It has %d more, of which %d wait. To see them, add -o yaml.", len(rest), len(inspect.Waiting(rest)))
	}
	earlier := max(len(e.Evictions)-mostShown, 0)
	for _, victim := range slices.Backward(e.Evictions[earlier:]) {
		p.heading("Pod %s/%s was evicted from %s", victim.Namespace, victim.Pod, victim.Node)
		p.eviction(&victim.Eviction)
	}
	if earlier > 0 {
		p.heading("Evicted before that: %s. To see them, add -o yaml.", reason.Count(earlier, "pod"))
	}
	if p.Len() > 0 && len(e.Notes) > 0 {
		p.WriteString("\n")
	}
	if _, err := io.WriteString(out, p.String()); err != nil {
		return err
	}
	return writeNotes(out, e.Notes)
}

func (p *page) pod(pod *inspect.Pod) {
	p.line("Node:", pod.Node)
	p.line("Room held:", pod.Nominated)
	if !pod.CheckpointBy.IsZero() {
		p.line("Eviction:", "when it reports a checkpoint, or at "+p.time(pod.CheckpointBy))
	}
}

func (p *page) gang(g *inspect.Gang, queues []inspect.Queue) {
	p.heading("%s %s: %s", cmp.Or(map[string]string{inspect.KindGang: "Gang", inspect.KindPod: "Pod"}[g.Kind], "PodGroup"), g.ID, phaseOf(g))
	p.line("Queue:", queueInWords(g.Queue, queues))
	if g.Kind != inspect.KindPod && g.Phase != "" && g.Bound+g.Waiting > 0 {
		p.line("Pods:", fmt.Sprintf("%d bound, %d waiting", g.Bound, g.Waiting))
	}
	if g.Started.IsZero() {
		p.line("Created:", p.time(g.Created))
	}
	p.line("Started:", p.time(g.Started))
	p.line("Waits:", because(g.Reason, g.Message))
	if g.Place > 0 {
		p.line("Place:", place(g.Place)+" in its queue's line")
	}
	p.line("Starts when:", g.Remedy)
	p.line("Expected:", p.time(g.ExpectedStart.Time))
	if g.LastEviction != nil {
		p.eviction(g.LastEviction)
	}
	if g.Evictions > 1 {
		p.line("Evictions:", fmt.Sprintf("%d in all", g.Evictions))
	}
	for _, warning := range g.Warnings {
		p.line("Warning:", warning)
	}
}

// phaseOf makes do with a gang's pods where it has no status.
func phaseOf(g *inspect.Gang) string {
	switch {
	case g.Phase != "":
		return string(g.Phase)
	case g.Bound > 0:
		return "bound"
	case g.Waiting > 0:
		return "waits"
	default:
		return "no pod runs or waits"
	}
}

func (p *page) eviction(e *v1alpha1.Eviction) {
	lost := reason.Count(int(e.Pods), "pod")
	if e.GPUs > 0 {
		lost += " with " + reason.Count(e.GPUs, "GPU")
	}
	p.line("Evicted:", lost+" at "+p.time(e.Time.Time))
	p.line("Rule:", because(e.Rule, e.Message))
	if c := e.Claimant; c.Reference != "" {
		who := cmp.Or(c.Name, c.Mention())
		if c.Queue != "" {
			who += fmt.Sprintf(", of Queue %q,", c.Queue)
		}
		p.line("Taken by:", who+" which "+inspect.InWords(e))
	}
}

func queueInWords(name string, queues []inspect.Queue) string {
	at := slices.IndexFunc(queues, func(q inspect.Queue) bool { return q.Name == name })
	if at < 0 || len(queues[at].Used)+len(queues[at].Limit)+len(queues[at].Pools) == 0 {
		return name
	}
	q, parts := queues[at], []string{}
	for i, resource := range inspect.Resources(queues[at : at+1]) {
		in := q.In(resource.Pool)
		if i > 0 && !q.Asks(resource.Name) {
			continue
		}
		part := fmt.Sprintf("%s: %s used", resource, cmp.Or(amount(in.Used, resource.Name), "0"))
		if promised := amount(in.Promised, resource.Name); promised != "" {
			part += ", " + promised + " promised"
		}
		if limit := amount(in.Limit, resource.Name); limit != "" {
			part += ", limit " + limit
		}
		parts = append(parts, part)
	}
	return name + " (" + strings.Join(parts, "; ") + ")"
}

// WriteTable writes the status for people.
func (s *Status) WriteTable(out io.Writer) error {
	if err := text.WriteTables(out, s.queueTable(), s.waitingTable()); err != nil {
		return err
	}
	return writeNotes(out, s.Notes)
}

// queueTable gives a queue a row for the first resource, and for each other that it is promised, uses or wants.
func (s *Status) queueTable() text.Table {
	table := text.Table{{"QUEUE", "RESOURCE", "PROMISED", "USED", "BORROWED", "WANTED", "LIMIT", "RUNNING", "WAITING", "NOTE"}}
	resources := inspect.Resources(s.Queues)
	for _, q := range s.Queues {
		for i, resource := range resources {
			row, in := []string{"", resource.String()}, q.In(resource.Pool)
			for _, list := range []corev1.ResourceList{in.Promised, in.Used, in.Borrowed, in.Wanted, in.Limit} {
				row = append(row, cmp.Or(amount(list, resource.Name), "-"))
			}
			switch {
			case i == 0:
				row[0] = strings.Repeat("  ", q.Depth) + q.Name
				table = append(table, append(row, strconv.Itoa(int(q.RunningGangs)), strconv.Itoa(int(q.WaitingGangs)), queueNote(&q)))
			case slices.ContainsFunc(row[2:6], func(cell string) bool { return cell != "-" && cell != "0" }), resource.Pool != "" && row[6] != "-" && q.Asks(resource.Name):
				table = append(table, append(row, "", "", ""))
			}
		}
	}
	return table
}

func queueNote(q *inspect.Queue) string {
	if q.State == v1alpha1.QueueOpen {
		return q.Message
	}
	return cmp.Or(q.Message, string(q.State))
}

func (s *Status) waitingTable() text.Table {
	table := text.Table{{"NAMESPACE", "GANG", "QUEUE", "PLACE", "PODS", "AGE", "EXPECTED", "REASON", "MESSAGE"}}
	for _, g := range s.Waiting {
		expected := "-"
		if at := g.ExpectedStart.Time; !at.IsZero() {
			expected = duration.HumanDuration(max(at.Sub(s.now), 0))
		}
		table = append(table, []string{
			g.Namespace, g.Name, cmp.Or(g.Queue, "-"), place(g.Place), strconv.Itoa(int(g.Waiting)),
			duration.HumanDuration(max(s.now.Sub(g.Created), 0)), expected, g.Reason, g.Message,
		})
	}
	if s.Namespace != "" {
		for i := range table {
			table[i] = table[i][1:]
		}
	}
	return table
}

func writeNotes(out io.Writer, notes []string) error {
	for _, note := range notes {
		if _, err := fmt.Fprintln(out, text.Printable(note)); err != nil {
			return err
		}
	}
	return nil
}

func because(code, message string) string {
	if code == "" || message == "" {
		return code + message
	}
	return message + " [" + code + "]"
}

func place(published int32) string {
	switch first, last := v1alpha1.PlaceRange(int(published)); {
	case published <= 0:
		return "-"
	case first == last:
		return strconv.Itoa(first)
	default:
		return fmt.Sprintf("%d-%d", first, last)
	}
}

func amount(list corev1.ResourceList, resource corev1.ResourceName) string {
	quantity, has := list[resource]
	switch figure := quantity.String(); {
	case !has:
		return ""
	case strings.HasSuffix(figure, "m"): // a share need not be whole GPUs
		return strconv.FormatFloat(float64(quantity.MilliValue())/1000, 'f', -1, 64)
	default:
		return figure
	}
}
