package replay

import (
	"math"
	"testing"

	"berth.dev/berth/internal/config"
)

func TestTimelineAddsUpToTheReport(t *testing.T) {
	for _, jobs := range []int{30, 1000} {
		input := mixedInput(jobs)
		input.Trace.MakeUrgent(3)
		report := play(config.Reserve, input)

		var end, busy, lost float64
		for _, p := range report.Timeline {
			expect(t, "a period's start", p.From, end)
			end, busy, lost = p.To, busy+p.BusyGPUSeconds, lost+p.LostGPUHours
		}
		if count := len(report.Timeline); count < mostPeriods/2 || count > mostPeriods {
			t.Errorf("%d jobs give %d periods, want %d or up to half as many", jobs, count, mostPeriods)
		}
		expect(t, "the last period's end", end, report.MakespanSeconds)
		expect(t, "GPU-seconds", math.Round(busy), math.Round(report.GPUUtilization*float64(report.GPUs)*end))
		expect(t, "GPU-minutes lost", math.Round(60*lost), math.Round(60*report.LostGPUHours))
	}
}

func TestTimelineFollowsUseAndBacklog(t *testing.T) {
	periods := playWithoutEvictions(inputOf(1, gang(8, 0, 2*hour, 0), gang(4, hour, 2*hour, 0))).Timeline
	levelsAt := func(part float64) [2]float64 {
		p := periods[int(part*float64(len(periods)))]
		return [2]float64{p.BusyGPUSeconds / (p.To - p.From), p.WaitingGPUSeconds / (p.To - p.From)}
	}
	expect(t, "GPUs in use and waited for in the first hour", levelsAt(0.1), [2]float64{8, 0})
	expect(t, "in the second", levelsAt(0.4), [2]float64{8, 4})
	expect(t, "in the fourth", levelsAt(0.9), [2]float64{4, 0})
}
