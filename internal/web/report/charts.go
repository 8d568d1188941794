package report

import "berth.dev/berth/internal/replay"

func useChart(runs []Run) chart {
	all := overTime(runs, func(p replay.Period) float64 { return p.BusyGPUSeconds / (p.To - p.From) })
	for i, run := range runs {
		all[i].ceiling = float64(run.GPUs)
	}
	return chart{
		Title: "GPUs in use", Caption: "By time since the first submission. A dashed line is the whole cluster", Empty: "No GPU was used.",
	}.plot(seconds, amounts, all)
}

func backlogChart(runs []Run) chart {
	return chart{
		Title: "GPUs waited for", Caption: "What the pods that have no node ask for", Empty: "No job waited for a GPU.",
	}.plot(seconds, amounts, overTime(runs, func(p replay.Period) float64 { return p.WaitingGPUSeconds / (p.To - p.From) }))
}

func lostChart(runs []Run) chart {
	all := overTime(runs, func(p replay.Period) float64 { return p.LostGPUHours })
	for _, s := range all {
		for i := 1; i < len(s.steps); i++ {
			s.steps[i].value += s.steps[i-1].value
		}
	}
	return chart{
		Title: "Work lost", Caption: "GPU-hours that evictions have destroyed so far", Empty: "No work was lost.",
	}.plot(seconds, amounts, all)
}

func percentileChart(runs []Run) chart {
	all := make([]series, len(runs))
	for i, run := range runs {
		for p, wait := range run.WaitPercentiles {
			all[i].steps = append(all[i].steps, step{float64(p + 1), wait})
		}
	}
	return chart{
		Title: "Waits by percentile", Caption: "This part of the jobs waited no longer", Empty: "No job that finished had to wait.",
	}.plot(percentiles, seconds, all)
}

func overTime(runs []Run, read func(replay.Period) float64) []series {
	all := make([]series, len(runs))
	for i, run := range runs {
		for _, p := range run.Timeline {
			all[i].steps = append(all[i].steps, step{p.To, read(p)})
		}
	}
	return all
}
