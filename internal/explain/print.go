package explain

import (
	"cmp"
	"fmt"
	"io"
	"slices"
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
	if w := e.Halted; w != nil {
		p.heading("%s %s/%s: %s", w.Kind, w.Namespace, w.Name, w.State)
		p.line("Because:", because(w.Reason, w.Message))
		p.line("Starts when:", remedies[w.State])
	}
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
		p.line("Place:", inspect.PlaceInWords(g.Place)+" in its queue's line")
	}
	p.line("Starts when:", g.Remedy)
	if at := g.ExpectedStart.Time; !at.IsZero() {
		p.line("Expected:", p.time(at)+", if no other work comes and each gang runs for its maxRuntime")
	}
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

func amount(list corev1.ResourceList, resource corev1.ResourceName) string {
	if quantity, has := list[resource]; has {
		return text.Amount(quantity)
	}
	return ""
}
