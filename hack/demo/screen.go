package main

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/term"
	corev1 "k8s.io/api/core/v1"
	podresource "k8s.io/component-helpers/resource"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/inspect"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/internal/testbed"
)

// A style is an ANSI graphic rendition.
type style int

const (
	bold   style = 1
	faint  style = 2
	yellow style = 33
)

// palette is for gangs: cyan, magenta, green, red, blue, and the same again but bright.
var palette = []style{36, 35, 32, 31, 34, 96, 95, 92, 91, 94}

// A screen puts the demo into text, in colour if a terminal shows it.
type screen struct {
	out     *os.File
	colored bool
	colors  map[string]style // by gang
}

func newScreen(out *os.File) *screen {
	return &screen{out: out, colored: term.IsTerminal(int(out.Fd())) && os.Getenv("NO_COLOR") == "", colors: map[string]style{}}
}

func (s *screen) note(text string) { fmt.Fprintln(s.out, s.paint(faint, text)) }

func (s *screen) step(title, narration string) {
	fmt.Fprintf(s.out, "\n%s\n%s", s.paint(bold, "▸ "+title), indent(narration))
}

func (s *screen) show(picture string) { fmt.Fprint(s.out, "\n", indent(indent(picture))) }

// draw gives a line to each rack, with a cell for each GPU, and then a line to each gang.
func (s *screen) draw(now *snapshot) string {
	cells := map[string][]string{} // by node
	for _, gang := range now.gangs {
		for _, pod := range now.pods[gang.ID] {
			if holdsRoom(pod) {
				held := gpus(podresource.PodRequests(pod, podresource.PodResourcesOptions{}))
				cells[pod.Spec.NodeName] = append(cells[pod.Spec.NodeName], slices.Repeat([]string{s.cell(gang.Name)}, held)...)
			}
		}
	}

	var picture strings.Builder
	for _, rack := range slices.Sorted(maps.Keys(now.racks)) {
		picture.WriteString("rack " + rack)
		freeInRack := 0
		for _, node := range now.racks[rack] {
			free := max(0, gpus(node.Status.Allocatable)-len(cells[node.Name]))
			freeInRack += free
			fmt.Fprintf(&picture, "   %s %s%s", s.paint(faint, node.Name), strings.Join(cells[node.Name], ""), s.paint(faint, strings.Repeat("·", free)))
		}
		picture.WriteString(s.paint(faint, fmt.Sprintf("   %2d GPUs free", freeInRack)) + "\n")
	}
	picture.WriteString("\n")
	for _, gang := range now.gangs {
		fmt.Fprintf(&picture, "%s %-15s %s\n", s.cell(gang.Name), gang.Name, s.progress(gang))
	}
	return picture.String()
}

// progress says how many of a gang's pods run, and why the others wait.
func (s *screen) progress(gang inspect.Gang) string {
	if gang.Phase == v1alpha1.GangFinished {
		return s.paint(faint, "finished")
	}
	text := fmt.Sprintf("%d/%d running", gang.Bound, gang.Bound+gang.Waiting)
	if gang.Message != "" {
		text += "\n  " + s.paint(yellow, "└ "+gang.Message)
	}
	if e := gang.LastEviction; e != nil {
		text += "\n  " + s.paint(yellow, fmt.Sprintf("└ lost %s: %s", reason.Count(int(e.Pods), "pod"), e.Message))
	}
	return text
}

// cell is a gang's mark: a block of its colour, or else its initial.
func (s *screen) cell(gang string) string {
	if !s.colored {
		return gang[:1]
	}
	if _, known := s.colors[gang]; !known {
		s.colors[gang] = palette[len(s.colors)%len(palette)]
	}
	return s.paint(s.colors[gang], "■")
}

func (s *screen) paint(style style, text string) string {
	if !s.colored {
		return text
	}
	return fmt.Sprintf("\x1b[%dm%s\x1b[0m", style, text)
}

var lineStart = regexp.MustCompile(`(?m)^.`)

func indent(text string) string {
	return lineStart.ReplaceAllString(strings.TrimRight(text, "\n"), "  $0") + "\n"
}

func holdsRoom(pod *corev1.Pod) bool {
	return pod.Spec.NodeName != "" && !ingest.HasEnded(pod.Status.Phase)
}

func gpus(amounts corev1.ResourceList) int {
	amount := amounts[testbed.GPU]
	return int(amount.Value())
}
