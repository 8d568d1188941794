package trace

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func save(t *testing.T, content string) (path string) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("t.csv", []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return "t.csv"
}

func readJobs(t *testing.T, content string) (*Trace, error) {
	t.Helper()
	return ReadJobs(save(t, content), []Node{{GPUs: 8}})
}

func expectTrace(t *testing.T, content string, want Trace) {
	t.Helper()
	got, err := readJobs(t, content)
	if err != nil {
		t.Errorf("%q: %v", content, err)
	} else if diff := cmp.Diff(want, *got, cmpopts.IgnoreFields(Trace{}, "Origin")); diff != "" {
		t.Errorf("%q (-want +got):\n%s", content, diff)
	}
}

func TestEveryColumnIsRead(t *testing.T) {
	expectTrace(t, `name,submit,duration,gpus,pods,minimum,cpu,memory,model,topology,queue,priority,labels,maxRuntime,maxWait,notes
train,90,2h,16,4,2,500m,16Gi,A100|H100,rack,Research,-5,"user=ada,kind=llm",3:00:00,600,hello
,30,1,0`, Trace{Unread: []string{"notes"}, Jobs: []Job{
		{Name: "line-3", Duration: time.Second, Pods: 1, Minimum: 1},
		{
			Name: "train", Submit: time.Minute, Duration: 2 * time.Hour, GPUs: 16, Pods: 4, Minimum: 2, MilliCPU: 500, Memory: 16 << 30,
			Models: []string{"A100", "H100"}, Topology: "rack", Queue: "research", Priority: -5,
			Labels: map[string]string{"user": "ada", "kind": "llm"}, MaxRuntime: 3 * time.Hour, MaxWait: 10 * time.Minute,
		},
	}})
}

func TestProtectionsAreReadAndFilledIn(t *testing.T) {
	got, err := readJobs(t, `submit,duration,gpus,preemptibility,minNonPreemptible,cooldown,maxEvictions,checkpointTimeout,checkpointEvery,busy
0,1,16,Semi-Preemptible,1,0,3,5m,30m,60
0,1,1`)
	if err != nil {
		t.Fatal(err)
	}
	all := Protection{"non-preemptible", new(time.Hour), new(2 * time.Hour), new(int32(9)), new(3 * time.Hour), new(4 * time.Hour)}
	got.Protect(all)
	got.MakeUrgent(2)
	own := Protection{"semi-preemptible", new(time.Duration(0)), new(5 * time.Minute), new(int32(3)), new(30 * time.Minute), new(time.Minute)}
	if diff := cmp.Diff([]Job{
		{Name: "line-2", Duration: time.Second, GPUs: 16, Pods: 2, Minimum: 2, Protection: own, MinNonPreemptible: new(int32(1))},
		{Name: "line-3", Duration: time.Second, GPUs: 1, Pods: 1, Minimum: 1, Protection: all, Priority: highestUserPriority},
	}, got.Jobs); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestNamesMayBeSeveralWords(t *testing.T) {
	expectTrace(t, "submit,duration,gpus,queue,model\n0,0,1,Computer  Vision,Tesla T4\n0,0,1,R&D", Trace{Jobs: []Job{
		{Name: "line-2", GPUs: 1, Pods: 1, Minimum: 1, Queue: "computer-vision", Models: []string{"Tesla-T4"}},
		{Name: "line-3", GPUs: 1, Pods: 1, Minimum: 1, Queue: "r&d"},
	}})
}

func TestStatelessIsReadAsPeopleWriteIt(t *testing.T) {
	for written, want := range map[string]bool{"true": true, "TRUE": true, "Yes": true, "1": true, "1.0": true, "False": false, "no": false, "0": false, "": false} {
		expectTrace(t, "submit,duration,gpus,stateless\n0,0,1,"+written, Trace{Jobs: []Job{{Name: "line-2", GPUs: 1, Pods: 1, Minimum: 1, IsStateless: want}}})
	}
}

func TestPublicFormats(t *testing.T) {
	expectTrace(t, "job_id,submission_time,duration,num_gpu\nab-12,100,700,32\n",
		Trace{Jobs: []Job{{Name: "ab-12", Duration: 700 * time.Second, GPUs: 32, Pods: 4, Minimum: 4}}})
	expectTrace(t, `name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos,pod_phase,creation_time,deletion_time,scheduled_time
ran,2500,1024,1,300,T4,BE,Failed,10,100,40
never,1000,512,1,1000,,LS,Pending,20,50,`, Trace{Skipped: 1, Unread: []string{"pod_phase"}, Jobs: []Job{
		{Name: "ran", Duration: time.Minute, GPUs: 1, Fraction: 300, Pods: 1, Minimum: 1, MilliCPU: 2500, Memory: 1 << 30, Models: []string{"T4"}, Priority: -1},
	}})
}

func TestSpreadsheetsGiveTheCleanResult(t *testing.T) {
	want := Trace{Jobs: []Job{
		{Name: "a", Duration: 1500 * time.Millisecond, GPUs: 1, Pods: 1, Minimum: 1},
		{Name: "b", Submit: 24 * time.Hour, Duration: 3600 * time.Second, GPUs: 8, Pods: 1, Minimum: 1},
	}}
	for _, content := range []string{
		"name,submit,duration,gpus\na,0,1.5,1\nb,86400,3600,8",
		"\ufeffname,submit,duration,gpus\r\na,0,1.5,1\r\nb,86400,3600,8\r\n",
		"name,submit,duration,gpus\ra,0,1.5,1\rb,86400,3600,8\r",
		"sep=;\nname;submit;duration;gpus\na;0;1,5;1\nb;86 400;3.600;8,0",
		"name\tsubmit\tduration\tgpus\na\t0\t1.5\t1\nb\t8.64E+04\t3,600\t8",
		"GPUs, Duration, Job ID, SUBMIT\n8, \"1:00:00\", b, 24h\n1, 1.500, a, 0",
		"The \"March\" jobs, by name\n\n,,,,\nname,submit,duration,gpus,,\n\na,0,1.5,1,,\n,,,,\nb,86400,3600,8\n\n",
		",name,submit,duration,gpus\n,a,0,1.5,1\n,name,submit,duration,gpus\n,b,86400,3600,8",
		"name,submit,duration,gpus\na,2030-01-31 09:00:00,1.5,1\nb,2030-02-01T10:00:00+01:00,1h,8",
		"name,submit,duration,gpus\na,1/31/2030 1:00 PM,1.5,1\nb,2/1/2030 13:00,1h,8",
		"name,submit,duration,gpus\na,31/01/2030,1.5,1\nb,01/02/2030,1h,8",
		"name;submit;duration;gpus\na;31.01.2030 09:00;1,5;1\nb;01.02.2030 09:00;1h;8",
	} {
		expectTrace(t, content, want)
	}
}

func TestFaultsAreNamedWithTheirLine(t *testing.T) {
	const header = "submit,duration,gpus"
	for content, want := range map[string]string{
		"":                                      `t.csv:1: there is no header row; the first row must name the columns, as in submit,duration,gpus`,
		"Jobs\nsubmit,length,gpus\n0,1,1":       `t.csv:2: the header row has no column named duration; it has submit, length, gpus`,
		"submit,start,cards\n0,1,1":             `t.csv:1: the header row has no column named duration or gpus; it has submit, start, cards`,
		"0,600,8":                               `t.csv:1: there is no header row`,
		header:                                  `t.csv:1: there are no rows below the header`,
		header + ",num_gpu\n0,1,1,1":            `t.csv:1: the columns "gpus" and "num_gpu" both give gpus`,
		header + "\n\n0,1,5,1":                  `t.csv:3: the row has 4 cells, and the header 3`,
		header + "\n0,\"1,1\n0,1,1":             `t.csv:2: extraneous or missing " in quoted-field`,
		header + "\n0,1":                        `t.csv:2: gpus: the cell is empty`,
		header + "\n0,,1":                       `t.csv:2: duration: the cell is empty`,
		header + "\n0,1,1.5":                    `t.csv:2: gpus: "1.5" is not a whole number from 0 to 1000000`,
		header + "\n0,1,\x1b[2J":                `t.csv:2: gpus: "\x1b[2J" is not a whole number`,
		header + "\n0,1,900000":                 `t.csv:2: gpus: they take 112500 pods, and a job's limit is 100000`,
		header + "\n0,-1,1":                     `t.csv:2: duration: "-1" is not a length of time`,
		header + "\n0,NaN,1":                    `t.csv:2: duration: "NaN" is not a length of time`,
		header + "\n0,1e30,1":                   `t.csv:2: duration: "1e30" is over the limit of 10 years`,
		header + "\n0,\"1,234\",1":              `t.csv:2: duration: "1,234" may have a decimal mark or a thousands separator`,
		header + "\nnoon,1,1":                   `t.csv:2: submit: "noon" is not a time`,
		header + "\n1700000000000,1,1":          `t.csv:2: submit: "1700000000000" is not from 0 to`,
		header + "\n01/02/2030,1,1":             `t.csv:2: submit: "01/02/2030" is in a column that may have the day or the month first`,
		header + "\n5,1,1\n2030-01-31,1,1":      `t.csv:3: submit: "2030-01-31" cannot be compared with "5" on line 2`,
		header + "\n47496.375,1,1":              `t.csv:2: submit: "47496.375" looks like a spreadsheet's number for a date`,
		header + ",model\n0,1,8,A100/H100":      `t.csv:2: model: "A100/H100" is not a name`,
		header + ",stateless\n0,1,8,maybe":      `t.csv:2: stateless: "maybe" is not true or false`,
		header + ",minimum\n0,1,8,2":            `t.csv:2: minimum: 2 is more than the job's pods, of which it has 1`,
		header + ",segmentSize\n0,1,24,2":       `t.csv:2: segmentSize: 2 does not divide the job's 3 pods and its minimum, 3`,
		header + ",segmentTopology\n0,1,8,rack": `t.csv:2: segmentTopology: needs a segmentSize`,
		header + ",memory\n0,1,8,16":            `t.csv:2: memory: "16" is in bytes; give a unit`,
		header + ",memory\n0,1,8,16 GB":         `t.csv:2: memory: "16 GB" is not a quantity`,
		header + ",labels\n0,1,8,ada":           `t.csv:2: labels: "ada" is not a list of labels`,
		header + ",topology\n0,1,8,a b":         `t.csv:2: topology: "a b" is not a label's key`,
		header + ",name\n0,1,8,a\n0,1,8,Total":  `t.csv:3: name: this looks like a row of totals`,
		"submit,start,end,gpus\n0,9,5,1":        `t.csv:2: end: must be from 0 to 10 years after the start`,
	} {
		if _, err := readJobs(t, content); !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%q\n got: %v\nwant: %s", content, err, want)
		}
	}
}

func TestJobsAreCutToSuitTheNodes(t *testing.T) {
	for nodeGPUs, want := range map[int][]int{4: {4, 3, 3, 3}, 8: {7, 6}, 16: {7, 6}} {
		trace, err := ReadJobs(save(t, "submit,duration,gpus\n0,1,13"), []Node{{GPUs: nodeGPUs}})
		if err != nil {
			t.Fatal(err)
		}
		var got []int
		for pod := range trace.Jobs[0].Pods {
			got = append(got, trace.Jobs[0].GPUsOf(pod))
		}
		if !cmp.Equal(got, want) {
			t.Errorf("on nodes of %d GPUs, the pods have %v, want %v", nodeGPUs, got, want)
		}
	}
}

func TestEstimatesLeaveGivenRuntimesAlone(t *testing.T) {
	trace := Trace{Jobs: []Job{{Duration: time.Hour}, {Duration: time.Hour, MaxRuntime: time.Minute}, {}}}
	trace.EstimateRuntimes(1.5, 0)
	for i, want := range []time.Duration{90 * time.Minute, time.Minute, time.Second} {
		if got := trace.Jobs[i].MaxRuntime; got != want {
			t.Errorf("job %d has %v, want %v", i, got, want)
		}
	}
}

func TestEstimatesAllowForTheStart(t *testing.T) {
	trace := Trace{Jobs: []Job{{Duration: time.Hour}}}
	if trace.EstimateRuntimes(1, time.Minute); trace.Jobs[0].MaxRuntime != 61*time.Minute {
		t.Errorf("the job has %v", trace.Jobs[0].MaxRuntime)
	}
}

func TestNodes(t *testing.T) {
	want := []Node{{Name: "n", GPUs: 2, MilliCPU: 64_000, Memory: 256 << 30, Model: "T4"}}
	for _, content := range []string{"sn,cpu_milli,memory_mib,gpu,model\nn,64000,262144,2,T4", "Name;GPUs;CPU;Memory;Model\nn;2;64;256Gi;T4"} {
		if got, err := ReadNodes(save(t, content)); err != nil || !cmp.Equal(got.Nodes, want) {
			t.Errorf("%q gives %+v, %v", content, got, err)
		}
	}
	if got, err := ReadNodes("3x4"); err != nil || len(got.Nodes) != 3 || got.Nodes[2].GPUs != 4 {
		t.Errorf("3x4 gives %+v, %v", got, err)
	}
	for source, want := range map[string]string{
		"0x8":                          "from 1 to 100000 nodes",
		"99999999999999999999x8":       "from 1 to 100000 nodes",
		save(t, "name,gpus\na,1\na,2"): `t.csv:3: name: "a" is on line 2 already`,
	} {
		if _, err := ReadNodes(source); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gives %v, want %s", source, err, want)
		}
	}
}

func TestANameIsOneHoweverItIsTyped(t *testing.T) {
	expectTrace(t, "submit,duration,gpus,queue,user\n0,0,1,Vision.,ADA.", Trace{Jobs: []Job{
		{Name: "line-2", GPUs: 1, Pods: 1, Minimum: 1, Queue: "vision", User: "ada"},
	}})
}

func TestANameIsOneHoweverItIsEncoded(t *testing.T) {
	got, err := readJobs(t, "submit,duration,gpus,queue,user\n0,1,1,caf\u00e9,jos\u00e9\n0,1,1,\uff43afe\u0301,jose\u0301")
	if err != nil {
		t.Fatal(err)
	}
	if a, b := got.Jobs[0], got.Jobs[1]; a.Queue != b.Queue || a.User != b.User {
		t.Errorf("got the queues %+q and %+q, and the users %+q and %+q", a.Queue, b.Queue, a.User, b.User)
	}
}
