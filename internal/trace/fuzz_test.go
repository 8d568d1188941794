package trace

import (
	"strings"
	"testing"

	"berth.dev/berth/internal/text"
)

func requireClear(t *testing.T, err error) {
	t.Helper()
	for line := range strings.SplitSeq(err.Error(), "\n") {
		if text.Printable(line) != line || !strings.Contains(err.Error(), "t.csv") {
			t.Errorf("%q does not name the file, or is not fit to print", err)
		}
	}
}

func FuzzReadJobs(f *testing.F) {
	for _, seed := range []string{
		"name,submit,duration,gpus\na,0,1h,8\nb,2030-01-31T12:00:00Z,90,1\n",
		"submit;duration;gpus;pods;minimum;priority;queue\n1,5;1:30:00;16;4;2;-1;main\n",
		"submit,duration,gpus,maxRuntime,maxWait,preemptibility,minNonPreemptible,maxEvictions,cooldown\n0,1e3,2,2h,5m,semi-preemptible,1,3,10m\n",
		"\ufeffA title\n\nsubmit\tduration\tgpus\n\"1\x1b\"\tNaN\t1e99\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		trace, err := readJobs(t, content)
		if err != nil {
			requireClear(t, err)
			return
		}
		for _, job := range trace.Jobs {
			if job.GPUs < 0 || job.Minimum < 1 || job.Minimum > job.Pods || job.Duration < 0 || job.Duration > MaxLength || job.Submit < 0 {
				t.Errorf("accepted %+v", job)
			}
		}
	})
}

func FuzzReadNodes(f *testing.F) {
	for _, seed := range []string{"name,gpus\nn1,8\nn2,0\n", "name,gpus,cpu,memory,model,rack\nn1,8,64,512Gi,h100,a\nn1,-1,1e-999999999,8Ei,,\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		cluster, err := ReadNodes(save(t, content))
		if err != nil {
			requireClear(t, err)
			return
		}
		for _, n := range cluster.Nodes {
			if n.Name == "" || n.GPUs < 0 || n.GPUs > maxNodeGPUs {
				t.Errorf("accepted %+v", n)
			}
		}
	})
}
