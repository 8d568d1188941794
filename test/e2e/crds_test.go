package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kube-openapi/pkg/spec3"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/api/v1alpha1"
)

func TestAPIServerRefusesImpossibleSpecs(t *testing.T) {
	s := newStory(t)
	for _, c := range []struct{ kind, spec, refusal string }{
		{"Gang", `{minMember: -1}`, "spec.minMember"},
		{"Gang", `{minMember: 2, subGroups: [{name: a}]}`, "put minMember on its leaves"},
		{"Gang", `{minSubGroup: 1}`, "minSubGroup is more than"},
		{"Gang", `{minSubGroup: 2, subGroups: [{name: a}, {name: b, parent: a}]}`, "minSubGroup is more than"},
		{"Gang", `{subGroups: [{name: a}, {name: a}]}`, "Duplicate value"},
		{"Gang", `{subGroups: [{name: a, parent: a}]}`, "cannot be its own parent"},
		{"Gang", `{subGroups: [{name: a, minMember: 1, minSubGroup: 1}]}`, "never both"},
		{"Gang", `{subGroups: [{name: not a label}]}`, "spec.subGroups[0].name"},
		{"Gang", `{topology: {required: not a label}}`, "must be a node label's key"},
		{"Gang", `{subGroups: [{name: a, topology: {preferred: a/b/c}}]}`, "must be a node label's key"},
		{"Gang", `{strategy: scatter}`, "spec.strategy"},
		{"Queue", `{deserved: {nvidia.com/gpu: -1}}`, "cannot be negative"},
		{"Queue", `{deserved: {memory: -1Gi}}`, "cannot be negative"},
		{"Queue", `{deserved: {memory: plenty}}`, "spec.deserved.memory"},
		{"Gang", `{minResources: {cpu: -1m}}`, "cannot be negative"},
		{"Queue", `{guarantee: {nvidia.com/gpu: -1}}`, "cannot be negative"},
		{"Queue", `{limit: {cpu: "-1"}}`, "cannot be negative"},
		{"Queue", `{parent: trial}`, "cannot be its own parent"},
		{"Queue", `{weight: -1}`, "spec.weight"},
		{"Queue", `{pools: [{name: a}, {name: a}]}`, "Duplicate value"},
		{"Queue", `{pools: [{name: a, limit: {cpu: -1}}]}`, "cannot be negative"},
		{"Window", `{start: "2030-02-01T08:00:00Z", end: "2030-02-01T07:00:00Z", nodeSelector: {}}`, "end must be after start"},
		{"Window", `{start: "2030-02-01T08:00:00Z"}`, "spec.nodeSelector"},
		{"Pool", `{}`, "spec.nodeSelector"},
		{"Queue", `{state: Paused}`, "spec.state"},
	} {
		if err := s.tryToCreate(c.kind, c.spec); !apierrors.IsInvalid(err) || !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%s %s: got %v, want a refusal that mentions %q", c.kind, c.spec, err, c.refusal)
		}
	}
}

func TestAPIServerAcceptsSoundSpecs(t *testing.T) {
	s := newStory(t)
	for _, c := range []struct{ kind, spec string }{
		{"Gang", `{}`},
		{"Gang", `{queue: main, minMember: 8, strategy: spread, preemptibility: preemptible}`},
		{"Gang", `{topology: {required: topology.example.com/block, preferred: kubernetes.io/hostname}}`},
		{"Gang", `{minSubGroup: 2, subGroups: [{name: a, minSubGroup: 1}, {name: b, parent: ""}, {name: c, parent: a, minMember: 0}]}`},
		{"Queue", `{}`},
		{"Queue", `{weight: 0, pools: [{name: h100, deserved: {nvidia.com/gpu: 8}}], nodeSelector: {matchLabels: {team: red}}}`},
		{"Window", `{start: "2030-02-01T08:00:00Z", end: "2030-02-01T07:30:00-01:00", nodeSelector: {}, nodes: 16, queues: [pretraining]}`},
		{"Pool", `{nodeSelector: {matchLabels: {gpu: h100}}}`},
		{"Queue", `{deserved: {nvidia.com/gpu: 16, cpu: 500m, memory: 1Ti}}`},
		{"Gang", `{minResources: {nvidia.com/gpu: 8, cpu: 500m}, maxWait: 1h30m, maxRuntime: 600}`},
		{"Queue", `{parent: research, guarantee: {cpu: 1}, limit: {nvidia.com/gpu: 0}, weight: 3, priority: -1}`},
		{"Queue", `{state: Draining, minWait: 90s, namespaceSelector: {matchLabels: {team: red}}}`},
	} {
		if err := s.tryToCreate(c.kind, c.spec); err != nil {
			t.Errorf("%s %s: %v", c.kind, c.spec, err)
		}
	}
}

func (s *story) tryToCreate(kind, spec string) error {
	object := s.object(kind, "trial", spec)
	object.SetNamespace(s.namespace)
	return s.cluster.Create(s.Context(), object, client.DryRunAll)
}

func TestKubectlExplainDescribesEveryField(t *testing.T) {
	s := newStory(t)
	var document spec3.OpenAPI
	s.eventually(func() error {
		text, err := s.cluster.Clientset.Discovery().RESTClient().Get().AbsPath("/openapi/v3/apis", v1alpha1.GroupVersion.String()).DoRaw(s.Context())
		if err != nil {
			return err
		}
		s.must(json.Unmarshal(text, &document))
		for _, kind := range []string{"Gang", "Queue", "Pool", "Window"} {
			schema := document.Components.Schemas["dev.berth.scheduling.v1alpha1."+kind]
			if schema == nil {
				return fmt.Errorf("the API server does not describe %s", kind)
			}
			s.expectDescribed(kind, *schema)
		}
		return nil
	})
}

func (s *story) expectDescribed(path string, schema spec.Schema) {
	if schema.Description == "" {
		s.Errorf("kubectl explain has nothing to say of %s", path)
	}
	if schema.Items != nil {
		schema = *schema.Items.Schema
	}
	for name, field := range schema.Properties {
		s.expectDescribed(path+"."+name, field)
	}
}

func TestKubectlGetShowsWhatRunsAndWhatWaits(t *testing.T) {
	s := newStory(t)
	s.addRack("a", 1)
	s.addQueue("research", `{deserved: {nvidia.com/gpu: 8}}`)
	s.addGang("train", `{queue: research, minMember: 2}`)
	s.addMembers("train", 2, gpus(8))
	s.startBerth()

	s.expectRow("gangs", row{"Name": "train", "Queue": "research", "Phase": "Pending", "Bound": "0", "Waiting": "2", "Reason": "NoRoom", "Message": "16 GPUs"})
	s.addRack("b", 1)
	s.expectRow("gangs", row{"Phase": "Running", "Bound": "2", "Waiting": "0"})
	s.expectRow("queues", row{"Name": "research", "Running": "1", "Waiting": "0", "Used/Deserved": "16/8"})
}

// A row maps a column's heading to a phrase in its cell.
type row map[string]string

// expectRow waits for the one row that `kubectl get -o wide` would print.
func (s *story) expectRow(resource string, want row) {
	s.Helper()
	s.eventually(func() error {
		text, err := s.cluster.Clientset.Discovery().RESTClient().Get().AbsPath("/apis", v1alpha1.GroupVersion.String(), resource).
			SetHeader("Accept", "application/json;as=Table;g=meta.k8s.io;v=v1").DoRaw(s.Context())
		s.must(err)
		var table metav1.Table
		s.must(json.Unmarshal(text, &table))
		s.must(equal("rows", len(table.Rows), 1))
		got := row{}
		for i, column := range table.ColumnDefinitions {
			got[column.Name] = fmt.Sprint(table.Rows[0].Cells[i])
		}
		for heading, phrase := range want {
			if err := mentions("column "+heading, got[heading], phrase); err != nil {
				return err
			}
		}
		return nil
	})
}
