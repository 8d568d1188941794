package trace

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"berth.dev/berth/internal/text"
	"berth.dev/berth/internal/userfile"
)

const maxFaults = 1_000_000

// Never is the end of a fault that is not repaired.
const Never = maxTime

// A Fault is a time for which a node is down.
type Fault struct {
	Node string
	// Start and End count from the first submission.
	Start, End time.Duration
}

// Faults is a list of them.
type Faults struct {
	// Faults are in order of node and time. Those of one node that overlapped are one.
	Faults []Fault
	// Unread names the columns that mean nothing to berth.
	Unread []string
	// Strangers counts the file's nodes if none is the cluster's. They are then dealt out over those, and the faults of
	// Dropped are left out for want of more.
	Strangers, Dropped int
	// Early counts the faults that were over before the first submission.
	Early int
}

type faultRow struct {
	Fault
	length time.Duration
}

var faultFormat = format[faultRow]{
	columns: []column[faultRow]{
		{[]string{"node"}, func(f *faultRow, c cell) { f.Node = c.text }},
		{[]string{"start"}, func(f *faultRow, c cell) { f.Start = c.time() }},
		{[]string{"end"}, func(f *faultRow, c cell) { f.End = c.time() }},
		{[]string{"duration"}, func(f *faultRow, c cell) { f.length = c.length() }},
	},
	needs:   []string{"node", "start", "end"},
	instead: map[string][]string{"end": {"duration"}},
	maxRows: maxFaults,
}

// ReadFaults reads a CSV file whose times go by the clock of a trace's own, or StepFun's JSON.
func ReadFaults(path string, nodes []Node, jobs *Trace) (*Faults, error) {
	content, err := userfile.ReadFile(path, maxFileMiB)
	if err != nil {
		return nil, err
	}
	all := &Faults{}
	if strings.IndexAny(strings.TrimSpace(content), "[{") == 0 {
		if all.Faults, err = parseEvents(content); err != nil {
			err = fmt.Errorf("%s: %w", text.Printable(path), err)
		}
	} else {
		err = all.parseRows(path, content, jobs)
	}
	if err != nil {
		return nil, err
	}
	if err := all.assign(nodes); err != nil {
		return nil, fmt.Errorf("%s: %w", text.Printable(path), err)
	}
	all.merge()
	return all, nil
}

func (fs *Faults) parseRows(path, content string, jobs *Trace) error {
	origin, latest := jobs.Origin, jobs.Origin+MaxLength
	if count := len(jobs.Jobs); count > 0 {
		latest += jobs.Jobs[count-1].Submit
	}
	sheet, err := faultFormat.parse(path, content, func(row faultRow, at place) {
		switch at.requireFilled("node", "start"); {
		case at.cell("end").text != "":
			at.require(row.End >= row.Start, "end", "is before the start")
		case at.cell("duration").text != "":
			row.End = row.Start + row.length
		default:
			row.End = origin + Never
		}
		at.cell("start").require(row.Start <= latest, "is over %d years after the last job's submit; write both by one clock, as dates or as lengths of time", MaxLength/year)
		if row.End < origin {
			fs.Early++
		} else {
			fs.Faults = append(fs.Faults, Fault{row.Node, max(row.Start-origin, 0), min(row.End-origin, Never)})
		}
	})
	fs.Unread = sheet.unread
	return err
}

// An event is an entry of StepFun's file. Its time is in days.
type event struct {
	Node string   `json:"node_id"`
	Time *float64 `json:"event_time"`
	Type string   `json:"event_type"`
}

// parseEvents takes a node to be down from a fault's start until as many have ended as have started.
func parseEvents(content string) (faults []Fault, _ error) {
	var events []event
	if err := json.Unmarshal([]byte(content), &events); err != nil {
		lineAt := func(offset int64) int { return 1 + strings.Count(content[:offset], "\n") }
		if syntax, is := errors.AsType[*json.SyntaxError](err); is {
			return nil, fmt.Errorf("line %d: %w", lineAt(syntax.Offset), err)
		}
		if wrong, is := errors.AsType[*json.UnmarshalTypeError](err); is && wrong.Field != "" {
			return nil, fmt.Errorf("line %d: %s: a %s cannot stand here; event_time is a number, and node_id and event_type are text", lineAt(wrong.Offset), wrong.Field, wrong.Value)
		}
		return nil, errors.New("the JSON is not a list of events, each with a text as node_id and event_type, and a number as event_time")
	}
	if len(events) == 0 || len(events) > 2*maxFaults {
		return nil, fmt.Errorf("there are %d events; the file must have from 1 to %d", len(events), 2*maxFaults)
	}
	const day = 24 * 60 * 60
	for i, e := range events {
		switch {
		case e.Node == "":
			return nil, fmt.Errorf("event %d: it has no node_id", i+1)
		case e.Time == nil || *e.Time < 0 || *e.Time*day > MaxLength.Seconds():
			return nil, fmt.Errorf("event %d: event_time must be a number of days, from 0 to %.0f", i+1, MaxLength.Seconds()/day)
		case e.Type != "fault_start" && e.Type != "fault_end":
			return nil, fmt.Errorf("event %d: event_type: %s is not fault_start or fault_end", i+1, text.Quote(e.Type))
		}
	}
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Compare(*a.Time, *b.Time) })
	open := map[string][]int{}
	for _, e := range events {
		switch at, begun := duration(*e.Time*day), open[e.Node]; {
		case e.Type == "fault_start":
			open[e.Node], faults = append(begun, len(faults)), append(faults, Fault{e.Node, at, Never})
		case len(begun) > 0:
			faults[begun[0]].End, open[e.Node] = at, begun[1:]
		default: // it began before the file does
			faults = append(faults, Fault{e.Node, 0, at})
		}
	}
	return faults, nil
}

// assign checks the faults' nodes against a cluster's. If the file is another cluster's, it spreads them evenly over those.
func (fs *Faults) assign(nodes []Node) error {
	isOurs, named := map[string]bool{}, map[string]string{}
	for _, n := range nodes {
		isOurs[n.Name] = true
	}
	for _, f := range fs.Faults {
		named[f.Node] = ""
	}
	names := slices.Sorted(maps.Keys(named))
	if ours := slices.IndexFunc(names, func(name string) bool { return isOurs[name] }); ours >= 0 {
		if at := slices.IndexFunc(names, func(name string) bool { return !isOurs[name] }); at >= 0 {
			return fmt.Errorf("the cluster has the node %s, but none named %s", text.Quote(names[ours]), text.Quote(names[at]))
		}
		return nil
	}
	fs.Strangers, fs.Dropped = len(names), max(len(names)-len(nodes), 0)
	names = names[:len(names)-fs.Dropped]
	for i, name := range names {
		named[name] = nodes[i*len(nodes)/len(names)].Name
	}
	for i := range fs.Faults {
		fs.Faults[i].Node = named[fs.Faults[i].Node]
	}
	fs.Faults = slices.DeleteFunc(fs.Faults, func(f Fault) bool { return f.Node == "" })
	return nil
}

func (fs *Faults) merge() {
	slices.SortFunc(fs.Faults, func(a, b Fault) int { return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.Start, b.Start)) })
	merged := fs.Faults[:0]
	for _, f := range fs.Faults {
		if last := len(merged) - 1; last >= 0 && merged[last].Node == f.Node && f.Start <= merged[last].End {
			merged[last].End = max(merged[last].End, f.End)
		} else {
			merged = append(merged, f)
		}
	}
	fs.Faults = merged
}

// Notes tells where the faults will not be replayed as they are written.
func (fs *Faults) Notes() (notes []string) {
	if fs.Strangers > 0 {
		notes = append(notes, fmt.Sprintf("The faults name none of the cluster's nodes, so %d of theirs are spread evenly over those.", fs.Strangers-fs.Dropped))
	}
	if fs.Dropped > 0 {
		notes = append(notes, fmt.Sprintf("Nodes whose faults are left out, since the cluster has too few: %d.", fs.Dropped))
	}
	if fs.Early > 0 {
		notes = append(notes, fmt.Sprintf("Faults left out, since they end before the first job is submitted: %d.", fs.Early))
	}
	return notes
}
