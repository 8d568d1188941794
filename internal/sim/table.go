package sim

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"berth.dev/berth/internal/text"
)

// WriteTable writes the report for people: a row for each gang.
func (r *Report) WriteTable(out io.Writer) error {
	var gangs []string
	nodes := map[string][]string{}
	for _, b := range r.Bindings {
		if nodes[b.Gang] == nil {
			gangs = append(gangs, b.Gang)
		}
		nodes[b.Gang] = append(nodes[b.Gang], b.Node)
	}
	placed, waiting, waitingPods := text.Table{{"PLACED", "PODS", "NODES"}}, text.Table{{"WAITING", "PHASE", "PODS", "REASON", "MESSAGE"}}, 0
	for _, gang := range gangs {
		placed = append(placed, []string{gang, strconv.Itoa(len(nodes[gang])), listNodes(nodes[gang])})
	}
	for _, p := range r.Pending {
		waiting = append(waiting, []string{p.Gang, string(p.Phase), strconv.Itoa(p.Pods), string(p.Reason), p.Message})
		waitingPods += p.Pods
	}
	warnings := text.Table{{"OBJECT", "WARNING"}}
	for _, w := range r.Warnings {
		warnings = append(warnings, []string{w.Gang + w.Object, w.Message})
	}
	if err := text.WriteTables(out, r.evictionTable(), placed, waiting, warnings); err != nil {
		return err
	}
	summary := fmt.Sprintf("Pods: %d placed, %d waiting", len(r.Bindings), waitingPods)
	if len(r.Evictions) > 0 {
		summary += fmt.Sprintf(", %d evicted", len(r.Evictions))
	}
	if len(r.Checkpoints) > 0 {
		summary += fmt.Sprintf(", %d asked to checkpoint", len(r.Checkpoints))
	}
	_, err := fmt.Fprintln(out, summary+".")
	return err
}

// evictionTable has a row for each run of a gang's pods that go for one cause.
func (r *Report) evictionTable() text.Table {
	table := text.Table{{"EVICTED", "PODS", "NODES", "WHY"}}
	var nodes []string
	for i, e := range r.Evictions {
		if nodes = append(nodes, e.Node); e.To != "" {
			nodes[len(nodes)-1] += " to " + e.To
		}
		if i+1 == len(r.Evictions) || r.Evictions[i+1].Gang != e.Gang || r.Evictions[i+1].Message != e.Message {
			table, nodes = append(table, []string{e.Gang, strconv.Itoa(len(nodes)), listNodes(nodes), e.Message}), nil
		}
	}
	return table
}

// listNodes names the first few nodes, each with its number of pods.
func listNodes(nodes []string) string {
	const most = 6
	var names []string
	pods := map[string]int{}
	for _, node := range nodes {
		if pods[node]++; pods[node] == 1 {
			names = append(names, node)
		}
	}
	shown := names[:min(len(names), most)]
	for i, name := range shown {
		if pods[name] > 1 {
			shown[i] = fmt.Sprintf("%s x%d", name, pods[name])
		}
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(names)-most)
	}
	return strings.Join(shown, ", ")
}
