package engine_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"berth.dev/berth/internal/engine"
	"berth.dev/berth/internal/model"
)

var update = flag.Bool("update", false, "rewrite the output in testdata/*.story")

// commands is the language of stories. A line is a command's words and then, for some, a body of flow YAML.
// Names are in the namespace default unless they are written ns/name, and the key gpu stands for nvidia.com/gpu.
var commands = map[string]func(*story, call){
	"story":      (*story).begin,         // story TITLE: starts again, with an empty cluster
	"node":       (*story).putNode,       // node NAME {nodeBody}
	"nodes":      (*story).putNodes,      // nodes PREFIX COUNT {nodeBody}: n0, n1 and so on
	"queue":      (*story).putQueue,      // queue NAME {QueueSpec}
	"window":     (*story).putWindow,     // window NAME {windowBody}
	"windows":    (*story).windows,       // windows NAME...: stores their statuses, and prints them
	"pool":       (*story).putPool,       // pool NAME: of the nodes with the label pool: NAME
	"autoscaler": (*story).putAutoscaler, // autoscaler: ProvisioningRequests are served
	"request":    (*story).putRequest,    // request GANG [CONDITION...]: its ProvisioningRequest
	"wants":      (*story).wants,         // wants GANG...: the pods that it would ask for nodes for
	"gang":       (*story).putGang,       // gang NAME {GangSpec}
	"pods":       (*story).putPods,       // pods GANG COUNT {podBody}: train-0, train-1 and so on, numbered on from the last
	"object":     (*story).putObject,     // object {apiVersion: ..., kind: ...}
	"patch":      (*story).patch,         // patch KIND NAME... {a strategic merge patch}
	"delete":     (*story).delete,        // delete KIND NAME...
	"succeed":    (*story).succeed,       // succeed pod NAME...
	"fail":       (*story).fail,          // fail pod NAME...
	"unplug":     (*story).unplug,        // unplug NODE...: it stops answering, and Kubernetes taints it
	"repair":     (*story).repair,        // repair NODE...: it is ready again
	"terminate":  (*story).terminate,     // terminate pod NAME...: it is being deleted, and still runs
	"refuse":     (*story).refuse,        // refuse POD...: the API server refuses its next binding or eviction
	"deny":       (*story).deny,          // deny [POD...]: the API server refuses every binding of these, and no others
	"crash":      (*story).crash,         // crash COUNT: one pass, in which only so many victims go, and then a restart
	"haste":      (*story).haste,         // haste: from now on, only the pods that list the others' nominations have theirs stored
	"overtaken":  (*story).overtaken,     // overtaken: prints what has come in the way of each binding in flight
	"skip":       (*story).skip,          // skip DURATION: moves the clock, and does nothing else
	"restart":    (*story).restart,       // restart: a new engine reads the stored objects, and bindings in flight are lost
	"schedule":   (*story).schedule,      // schedule: prints decisions and carries them out, until there are no more
	"decide":     (*story).decide,        // decide: prints one pass's decisions, and leaves its bindings in flight
	"land":       (*story).land,          // land [POD...]: the API server answers bindings in flight
	"wait":       (*story).wait,          // wait DURATION: schedules now and at each of the engine's deadlines
	"status":     (*story).status,        // status [GANG...]
	"outlook":    (*story).outlook,       // outlook GANG...: the message, place, remedy and expected start that its namespace sees
	"why":        (*story).why,           // why POD...
	"usage":      (*story).usage,         // usage QUEUE...
	"shares":     (*story).shares,        // shares RESOURCE [QUEUE...]: that resource's figures in their statuses
	"configure":  (*story).configure,     // configure {the configuration file}
	"voter":      (*story).putVoter,      // voter NAME {voterBody}: restarts with one more plugin, which prints what it hears
	"filter":     (*story).putFilter,     // filter NAME {filterBody}: restarts with one more plugin, which judges victims
	"budget":     (*story).putBudget,     // budget NAME COUNT: allows so many evictions of pods with the label budget: NAME
	"daemonset":  (*story).putDaemonSet,  // daemonset NAME {podBody}
	"end":        (*story).end,           // end: the pods that are being deleted go, and it schedules
	"recreate":   (*story).recreate,      // recreate: like end, but each comes back as a pending pod
	"nominated":  (*story).nominated,     // nominated: prints the stored nominations
	"wanted":     (*story).wanted,        // wanted: prints whether a driver that was slow would still send each batch of evictions
	"record":     (*story).record,        // record GANG...: prints the stored count of evictions, core and warnings
	"devices":    (*story).putDevices,    // devices CLASS COUNT {devicesBody}: the class, and so many on each of some nodes
	"claim":      (*story).putClaim,      // claim NAME {claimBody}: a ResourceClaim
	"pvc":        (*story).putPVC,        // pvc NAME {pvcBody}
	"cards":      (*story).cards,         // cards: prints who shares each GPU
	"handover":   (*story).handOver,      // handover: stores a BindRequest for each binding in flight
	"claims":     (*story).claims,        // claims: prints the stored volume or devices of each
}

// TestStories plays testdata/*.story. What a command prints follows it, on lines that start with "> ".
func TestStories(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.story")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no stories: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".story"), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			played := play(newStory(t), path, string(text))
			if *update {
				if err := os.WriteFile(path, []byte(played), 0o644); err != nil {
					t.Fatal(err)
				}
			} else if diff := cmp.Diff(strings.Split(string(text), "\n"), strings.Split(played, "\n")); diff != "" {
				t.Errorf("%s (-want +got; -update accepts it):\n%s", path, diff)
			}
			if !strings.Contains(played, "\nrestart") {
				return
			}
			warm := &story{t: t, hasStandby: true}
			warm.begin(call{})
			if diff := cmp.Diff(strings.Split(played, "\n"), strings.Split(play(warm, path, played), "\n")); diff != "" {
				t.Errorf("%s differs if a standby takes over at each restart (-cold +warm):\n%s", path, diff)
			}
		})
	}
}

// A story is a file being played.
type story struct {
	t          failer
	place      string // the file and line of the command
	transcript strings.Builder

	hasStandby bool

	world    *world
	numbered map[model.Key]int // how many pods each name has been given to
	refusals map[model.Key]int // how many of a pod's next bindings are refused
	inFlight []engine.Binding
	evicted  []engine.Eviction
	batches  []*engine.Evictions
	heirs    map[string]string // by the gang whose victims they inherited
	faults
}

type failer interface {
	Fatalf(format string, args ...any)
}

func newStory(t failer) *story {
	s := &story{t: t}
	s.begin(call{})
	return s
}

// A call is what follows a command's name.
type call struct {
	words []string
	body  string
}

// tick passes between commands, so that what a story creates first is older.
const tick = time.Microsecond

// play returns the text with each command followed by what it prints now.
func play(s *story, path, text string) string {
	for i, line := range strings.Split(strings.TrimSuffix(text, "\n"), "\n") {
		switch {
		case line == "" || strings.HasPrefix(line, "#"):
			s.transcript.WriteString(line + "\n")
		case !strings.HasPrefix(line, ">"):
			s.place = fmt.Sprintf("%s:%d", path, i+1)
			s.do("%s", line)
		}
	}
	return s.transcript.String()
}

// do runs one command.
func (s *story) do(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	s.transcript.WriteString(line + "\n")
	head, _, _ := strings.Cut(line, "{")
	words := strings.Fields(head)
	s.require(len(words) > 0 && commands[words[0]] != nil, "no such command")
	s.world.now = s.world.now.Add(tick)
	commands[words[0]](s, call{words[1:], line[len(head):]})
}

func (s *story) begin(call) {
	s.faults, s.heirs, s.batches = faults{}, map[string]string{}, nil
	s.world, s.numbered, s.refusals, s.inFlight, s.evicted = newWorld(), map[model.Key]int{}, map[model.Key]int{}, nil, nil
	if s.hasStandby {
		s.world.history = new([]func())
	}
}

func (s *story) printf(format string, args ...any) {
	s.transcript.WriteString("> " + fmt.Sprintf(format, args...) + "\n")
}

func (s *story) require(holds bool, format string, args ...any) {
	if !holds {
		s.t.Fatalf("%s: %s", s.place, fmt.Sprintf(format, args...))
	}
}

func (s *story) check(err error) { s.require(err == nil, "%v", err) }
