package replay

import (
	"testing"
	"time"

	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/trace"
)

func runsOf(input Input) string {
	input.Runs = NewRuns()
	play(config.Reserve, input)
	return string(input.Runs.Bytes())
}

func TestEachRunOfAPodHasARow(t *testing.T) {
	victim, hurried, overlong := gang(8, 0, hour, 0), urgent(10*minute+minute/120, minute), gang(8, 2*hour, 2*hour, hour)
	victim.Name, victim.Pods, victim.Minimum, hurried.Name, overlong.Name = "victim", 2, 2, "hurried", "overlong"
	expect(t, "the runs", runsOf(inputOf(1, victim, hurried, overlong, gang(16, 0, hour, 0))), `job,pod,node,gpu,start,end,outcome
victim,0,node-00000,,0,600.5,evicted
victim,1,node-00000,,0,600.5,evicted
hurried,0,node-00000,,600.5,660.5,finished
victim,0,node-00000,,660.5,4260.5,finished
victim,1,node-00000,,660.5,4260.5,finished
overlong,0,node-00000,,7200,10800,overran
`)
}

func TestNamesInRunsStayTextInASpreadsheet(t *testing.T) {
	for name, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", "a,\"b\"\n=c": "\"a,\"\"b\"\"\n=c\"", "a-1": "a-1", "7": "7",
	} {
		job := gang(1, 0, minute, 0)
		job.Name = name
		input := inputOf(1, job)
		input.Nodes = []trace.Node{{Name: name, GPUs: 1}}
		expect(t, name, runsOf(input), "job,pod,node,gpu,start,end,outcome\n"+want+",0,"+want+",,0,60,finished\n")
	}
}

func TestARunNamesTheGPUThatItShares(t *testing.T) {
	part := func(name string, thousandths int, submit time.Duration) trace.Job {
		job := gang(1, submit, hour, 0)
		job.Name, job.Fraction = name, thousandths
		return job
	}
	whole := gang(2, 0, hour, 0)
	whole.Name = "whole"
	expect(t, "the runs", runsOf(inputOf(1, whole, part("a", 600, minute), part("b", 700, 2*minute), part("c", 400, 3*minute))), `job,pod,node,gpu,start,end,outcome
whole,0,node-00000,,0,3600,finished
a,0,node-00000,2,60,3660,finished
b,0,node-00000,3,120,3720,finished
c,0,node-00000,2,180,3780,finished
`)
}
