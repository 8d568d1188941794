package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

const (
	avoidsOwnNode = `labels: {app: g}, spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: g}}}]}}}`
	avoidsOwnRack = `labels: {app: g}, spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: rack, labelSelector: {matchLabels: {app: g}}}]}}}`
	seeksOwnRack  = `labels: {app: g}, spec: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: rack, labelSelector: {matchLabels: {app: g}}}]}}}`
)

// TestHardGangs gives the placer large gangs that only just fit, or only just do not. It must decide each within its steps.
func TestHardGangs(t *testing.T) {
	for _, test := range []struct {
		name   string
		build  func(*story)
		placed int
		waits  reason.Code
	}{
		{"3, 2 and 2 fill nodes of 7", flat(racks(1, 100, 7), "100 {gpu: 3}", "200 {gpu: 2}"), 300, ""},
		{"too many 3s for nodes of 7", flat(racks(1, 100, 7), "102 {gpu: 3}", "197 {gpu: 2}"), 0, reason.CodeNoRoom},
		{"5, 3 and 4, 2, 2 fill nodes of 8", flat(racks(4, 16, 8), "32 {gpu: 5}", "32 {gpu: 4}", "32 {gpu: 3}", "64 {gpu: 2}"), 160, ""},
		{"4, 3 and 3 fill nodes of 10", flat(racks(4, 25, 10), "100 {gpu: 4}", "200 {gpu: 3}"), 300, ""},
		{"GPUs and CPUs pull apart", flat(racks(4, 25, 8), "100 {gpu: 4, cpu: 8}", "100 {gpu: 3, cpu: 16}", "100 {gpu: 1, cpu: 40}"), 300, ""},
		{"1,000 pods", flat(racks(5, 25, 8), "1000 {gpu: 1}"), 1000, ""},
		{"1,001 pods", flat(racks(5, 25, 8), "1001 {gpu: 1}"), 0, reason.CodeNoRoom},
		{"300 sizes", flat(racks(4, 10, 8), sizes(300)...), 300, ""},
		{"a node each", flat(racks(4, 25, 8), "1 {cpu: 1, "+avoidsOwnNode+"}", "99 {gpu: 1, "+avoidsOwnNode+"}"), 100, ""},
		{"a node too few", flat(racks(4, 25, 8), "1 {cpu: 1, "+avoidsOwnNode+"}", "100 {gpu: 1, "+avoidsOwnNode+"}"), 0, reason.CodeNoRoom},
		{"a rack each", flat(racks(32, 4, 8), "1 {cpu: 1, "+avoidsOwnRack+"}", "31 {gpu: 1, "+avoidsOwnRack+"}"), 32, ""},
		{"workers follow a launcher", flat(racks(64, 16, 8), "1 {cpu: 1, labels: {app: g}}", "16 {gpu: 8, "+seeksOwnRack+"}"), 17, ""},
		{"no room for workers that follow", flat(racks(64, 16, 4), "1 {cpu: 1, labels: {app: g}}", "16 {gpu: 8, "+seeksOwnRack+"}"), 0, reason.CodeNoRoom},
		{"64 subgroups in 64 racks", cells(racks(64, 3, 8), 64, 64, same(2)), 128, ""},
		{"64 subgroups in 63 racks", cells(racks(63, 3, 8), 64, 64, same(2)), 0, reason.CodeNoRoom},
		{"32 of 64 subgroups in 63 racks", cells(racks(63, 3, 8), 64, 32, same(2)), 126, reason.CodeNoRoom},
		{"subgroups of two sizes in 64 racks", cells(racks(64, 5, 8), 64, 64, func(i int) int { return 3 + i%2 }), 224, ""},
		{"subgroups of two sizes in 63 racks", cells(racks(63, 5, 8), 64, 64, func(i int) int { return 3 + i%2 }), 0, reason.CodeSearchLimit},
		{"subgroups of 3, 2 and 2 fill racks of 7", cells(racks(16, 7, 8), 48, 48, func(i int) int { return 2 + i%3/2 }), 112, ""},
		{"1,024 subgroups side by side", cells(racks(128, 8, 8), v1alpha1.MaxSubGroups, v1alpha1.MaxSubGroups, same(1)), 1024, ""},
		{"1,024 subgroups deep", chain(racks(4, 2, 8), 2), 2, ""},
		{"1,024 subgroups deep, and no rack fits", chain(racks(4, 2, 8), 3), 0, reason.CodeNoRoom},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newStory(t)
			test.build(s)
			bindings := s.world.engine.Schedule(s.world.now).Bindings
			gang, _ := s.world.engine.Gang(model.GangKey{Key: keyOf("g")})
			var waits reason.Code
			if gang.Reason != nil {
				waits = gang.Reason.Code()
			}
			if len(bindings) != test.placed || waits != test.waits {
				t.Errorf("placed %d pods, and the gang %s; want %d and %q", len(bindings), inWords(gang.Reason), test.placed, test.waits)
			}
			if err := newTwin(s.world.all()).apply(bindings); err != nil {
				t.Error(err)
			}
		})
	}
}

func racks(racks, nodes, gpus int) func(*story) {
	return func(s *story) {
		for rack := range racks {
			s.do("nodes r%d- %d {gpu: %d, rack: r%d}", rack, nodes, gpus, rack)
		}
	}
}

// flat is a gang that needs all of its pods.
func flat(cluster func(*story), pods ...string) func(*story) {
	return func(s *story) {
		cluster(s)
		for _, countAndBody := range pods {
			s.do("pods g %s", countAndBody)
		}
		s.do("gang g {minMember: %d}", s.numbered[keyOf("g")])
	}
}

func sizes(count int) (pods []string) {
	for i := range count {
		pods = append(pods, fmt.Sprintf("1 {gpu: 1, cpu: %dm}", 1000+i))
	}
	return pods
}

// cells is a gang of subgroups that each need some whole nodes in one rack.
func cells(cluster func(*story), subGroups, needed int, nodes func(subGroup int) int) func(*story) {
	return func(s *story) {
		cluster(s)
		var list []string
		for i := range subGroups {
			list = append(list, fmt.Sprintf("{name: s%d, minMember: %d, topology: {required: rack}}", i, nodes(i)))
			s.do("pods g %d {gpu: 8, subgroup: s%d}", nodes(i), i)
		}
		s.do("gang g {minSubGroup: %d, subGroups: [%s]}", needed, strings.Join(list, ", "))
	}
}

func same(n int) func(int) int { return func(int) int { return n } }

// chain is the deepest gang that there can be, with a topology at every level.
func chain(cluster func(*story), nodes int) func(*story) {
	return func(s *story) {
		cluster(s)
		list := []string{fmt.Sprintf("{name: s0, parent: s1, minMember: %d}", nodes), fmt.Sprintf("{name: s%d}", v1alpha1.MaxSubGroups-1)}
		for i := 1; i < v1alpha1.MaxSubGroups-1; i++ {
			list = append(list, fmt.Sprintf("{name: s%d, parent: s%d, topology: {required: rack, preferred: kubernetes.io/hostname}}", i, i+1))
		}
		s.do("gang g {subGroups: [%s]}", strings.Join(list, ", "))
		s.do("pods g %d {gpu: 8, subgroup: s0}", nodes)
	}
}
