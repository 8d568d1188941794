package ingest

import (
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	"sigs.k8s.io/yaml"

	"berth.dev/berth/internal/model"
)

func TestFirstRuleThatAnEvictionMeetsDecidesItsCost(t *testing.T) {
	const ignore = "{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}"
	for rules, want := range map[string]struct{ warns, counts bool }{
		"":     {},
		ignore: {},
		"{action: Count, onPodConditions: [{type: DisruptionTarget}]}":                    {true, true},
		"{action: FailJob, onPodConditions: [{type: DisruptionTarget, status: 'False'}]}": {},
		"{action: FailJob, onExitCodes: {operator: In, values: [42]}}":                    {},
		"{action: FailJob, onExitCodes: {operator: In, values: [143]}}, " + ignore:        {warns: true},
		"{action: FailJob, onExitCodes: {operator: NotIn, values: [42]}}":                 {warns: true},
		ignore + ", {action: FailJob, onExitCodes: {operator: NotIn, values: [42]}}":      {},
	} {
		var job batchv1.Job
		text := "{metadata: {name: a, uid: a}, spec: {template: {spec: {schedulerName: berth}}, podFailurePolicy: {rules: [" + rules + "]}}}"
		if err := yaml.UnmarshalStrict([]byte(text), &job); err != nil {
			t.Fatal(err)
		}
		warns := Translator{SchedulerNames: []string{"berth"}}.Translate(&job).(*model.Job).Warning != nil
		if counts := CountsEvictions(&job); warns != want.warns || counts != want.counts {
			t.Errorf("with [%s] it warns: %t, and counts: %t; want %+v", rules, warns, counts, want)
		}
	}
}
