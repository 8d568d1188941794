package e2e

import (
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/internal/testbed"
)

func onRack(rack string) testbed.PodOption {
	return func(pod *corev1.Pod) { pod.Spec.NodeSelector = map[string]string{testbed.RackLabel: rack} }
}

// addPool makes one of a rack.
func (s *story) addPool(name, rack string) {
	s.Helper()
	s.add(s.object("Pool", name, `{nodeSelector: {matchLabels: {`+testbed.RackLabel+`: `+rack+`}}}`))
}

func TestQueueHasAnAccountInAPool(t *testing.T) {
	s := newStory(t)
	s.addRack("h", 2)
	s.addRack("a", 1)
	s.addQueue("team", `{pools: [{name: h100, deserved: {nvidia.com/gpu: 4}, limit: {nvidia.com/gpu: 8}}]}`)
	s.addPod("first", gpus(8), inQueue("team"), onRack("h"))
	s.startBerth()
	s.expectRunning("first", 1)
	s.expectRow("queues", row{"Message": `Pool "h100" does not exist`})

	s.addPool("h100", "h")
	s.expectRow("pools", row{"Name": "h100", "Nodes": "2"})
	s.expectRow("queues", row{"Used/Deserved": "nvidia.com/gpu 8/4 in h100"})
	s.admin().expect("status", "nvidia.com/gpu in h100 4 8 4")

	s.patch(testbed.Node("a-0", "a"), `{"metadata": {"labels": {"`+testbed.RackLabel+`": "h"}}}`)
	s.expectRow("pools", row{"Nodes": "3"})
}

func TestBerthRunsWhereItCannotReadPoolsOrWindows(t *testing.T) {
	for name, code := range map[string]int{"older CRDs": http.StatusNotFound, "older roles": http.StatusForbidden} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t)
			s.addRack("a", 1)
			s.addPod("train", gpus(8))
			s.startBerth(s.through(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
				if strings.HasSuffix(r.URL.Path, "/pools") || strings.HasSuffix(r.URL.Path, "/windows") {
					w.WriteHeader(code)
				} else {
					apiServer.ServeHTTP(w, r)
				}
			}))
			s.expectRunning("train", 1)
		})
	}
}
