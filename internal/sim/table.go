package sim

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"k8s.io/cli-runtime/pkg/printers"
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
	placed, waiting, waitingPods := table{{"PLACED", "PODS", "NODES"}}, table{{"WAITING", "PHASE", "PODS", "REASON", "MESSAGE"}}, 0
	for _, gang := range gangs {
		placed = append(placed, []string{gang, strconv.Itoa(len(nodes[gang])), listNodes(nodes[gang])})
	}
	for _, p := range r.Pending {
		waiting = append(waiting, []string{p.Gang, string(p.Phase), strconv.Itoa(p.Pods), string(p.Reason), p.Message})
		waitingPods += p.Pods
	}
	w := printers.GetNewTabWriter(out)
	for _, t := range []table{placed, waiting} {
		t.write(w)
		if err := w.Flush(); err != nil {
			return err
		}
		w.SetRememberedWidths(nil)
	}
	_, err := fmt.Fprintf(out, "Pods: %d placed, %d waiting.\n", len(r.Bindings), waitingPods)
	return err
}

// A table is a header and its rows.
type table [][]string

func (t table) write(w io.Writer) {
	if len(t) == 1 {
		return
	}
	for _, row := range t {
		for i, cell := range row {
			row[i] = asText(cell)
		}
		_, _ = fmt.Fprintln(w, strings.Join(row, "\t")) // an error stays in the writer until it is flushed
	}
	_, _ = fmt.Fprintln(w)
}

// asText keeps a name from a manifest from steering the terminal or breaking the table.
func asText(cell string) string {
	if strings.ContainsFunc(cell, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(cell)
	}
	return cell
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
