package engine_test

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/model"
)

// Few names make events collide.
var (
	nodeNames = []string{"n0", "n1", "n2", "n3", "n4", "n5"}
	gangNames = []string{"a", "b", "other/c"}
	levels    = []string{"rack", "block", corev1.LabelHostname}
	apps      = []string{"web", "db"}
)

// mostWaiting bounds a gang's unbound pods, since the twin tries them all on all nodes.
const mostWaiting = 6

// habits are the rules that a run uses. With all of them at once, little would ever fit.
type habits struct{ trees, topology, filters, ports, seeks, avoids bool }

func drawHabits(t *rapid.T) habits {
	return habits{oneIn(t, 2), oneIn(t, 2), oneIn(t, 3), oneIn(t, 3), oneIn(t, 3), oneIn(t, 3)}
}

func pick[T any](t *rapid.T, choices ...T) T {
	if len(choices) == 0 {
		t.SkipNow() // rapid draws another event
	}
	return choices[between(t, 0, len(choices)-1)]
}

// between is even, where rapid's own ranges favour their ends.
func between(t *rapid.T, least, most int) int {
	return least + rapid.Custom(func(t *rapid.T) (bits int) {
		for range 8 {
			if bits *= 2; rapid.Bool().Draw(t, "") {
				bits++
			}
		}
		return bits % (most - least + 1)
	}).Draw(t, "")
}

func oneIn(t *rapid.T, n int) bool { return between(t, 1, n) == n }

// fields are the entries of a map in flow YAML.
type fields []string

func (f *fields) add(when bool, format string, args ...any) {
	if when {
		*f = append(*f, fmt.Sprintf(format, args...))
	}
}

func (f fields) String() string { return "{" + strings.Join(f, ", ") + "}" }

func (r *randomRun) events() map[string]func(*rapid.T) {
	events := []func(*rapid.T){
		r.addNode, r.changeNode, r.deleteOne("node"),
		r.submit, r.submit, r.submit, r.changeGang, r.deleteOne("gang"), r.labelNamespace, r.deleteOne("namespace"),
		r.addMember, r.addLoner, r.deleteOne("pod"), r.deleteOne("pod"), r.changePod, r.changePod, r.recreatePod,
		r.landAll, r.landAll, r.answerOne, r.restartEngine, r.rest,
	}
	return map[string]func(*rapid.T){"event": func(t *rapid.T) {
		if pick(t, events...)(t); !oneIn(t, 3) {
			r.audit(t)
		}
	}}
}

func (r *randomRun) names(kind string) (names []string) {
	for _, o := range r.world.all() {
		if ref := refTo(o); ref.kind == kind {
			names = append(names, strings.TrimPrefix(nameOf(ref.Key), "/"))
		}
	}
	return names
}

func (r *randomRun) deleteOne(kind string) func(*rapid.T) {
	return func(t *rapid.T) { r.do("delete %s %s", kind, pick(t, r.names(kind)...)) }
}

func (r *randomRun) addNode(t *rapid.T) {
	taken := r.names("node")
	r.putRandomNode(t, pick(t, those(nodeNames, func(name string) bool { return !slices.Contains(taken, name) })...))
}

func (r *randomRun) changeNode(t *rapid.T) {
	if name := pick(t, r.names("node")...); oneIn(t, 2) {
		r.putRandomNode(t, name)
	} else {
		r.do("patch node %s {status: {allocatable: {gpu: %d}}}", name, between(t, 0, 8))
	}
}

func (r *randomRun) putRandomNode(t *rapid.T, name string) {
	var node fields
	node.add(true, "cpu: %d", pick(t, 8, 4))
	node.add(!oneIn(t, 6), "gpu: %d", between(t, 3, 8))
	node.add(oneIn(t, 6), "resources: {pods: 2}")
	node.add(!oneIn(t, 8), "rack: %s", pick(t, "r0", "r1", "r2"))
	node.add(!oneIn(t, 8), "labels: {block: %s}", pick(t, "b0", "b0", "b1"))
	node.add(r.habits.filters && oneIn(t, 3), "spec: {%s}", pick(t, "unschedulable: true", "taints: [{key: odd, effect: NoSchedule}]"))
	r.do("node %s %s", name, node)
}

func (r *randomRun) labelNamespace(t *rapid.T) {
	r.do("object {apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {team: %s}}}", pick(t, "default", "other"), pick(t, "red", "blue"))
}

// submit replaces a gang and all of its pods.
func (r *randomRun) submit(t *rapid.T) {
	name := pick(t, gangNames...)
	for _, pod := range r.membersOf(name) {
		r.do("delete pod %s", nameOf(refTo(pod).Key))
	}
	if r.world.gang(keyOf(name)) != nil {
		r.do("delete gang %s", name)
	}
	leaves, left := r.putRandomGang(t, name), mostWaiting
	kinds := []fields{r.podFields(t), r.podFields(t), r.podFields(t)}
	for _, leaf := range leaves {
		for pods := min(leaf.min+between(t, 0, 1), left); pods > 0; {
			count := between(t, 1, pods)
			pod := slices.Clone(pick(t, kinds...))
			pod.add(leaf.name != "", "subgroup: %s", leaf.name)
			r.do("pods %s %d %s", name, count, pod)
			pods, left = pods-count, left-count
		}
	}
}

func (r *randomRun) membersOf(gang string) []object {
	return those(r.world.all(), func(o object) bool {
		return model.Key{Namespace: o.GetNamespace(), Name: o.GetLabels()[v1alpha1.GangLabel]} == keyOf(gang)
	})
}

func (r *randomRun) changeGang(t *rapid.T) { r.putRandomGang(t, pick(t, gangNames...)) }

type leaf struct {
	name string
	min  int
}

func (r *randomRun) putRandomGang(t *rapid.T, name string) (leaves []leaf) {
	names, parents := []string{""}, []string{"none"}
	for r.habits.trees && len(names) <= 5 && !oneIn(t, 6) {
		parents = append(parents, pick(t, "", pick(t, names...), pick(t, names...)))
		names = append(names, fmt.Sprint("s", len(names)))
	}
	groups := make([]fields, len(names))
	var subGroups []string
	for i, name := range names {
		group := &groups[i]
		if children := len(those(parents, func(parent string) bool { return parent == name })); children > 0 {
			group.add(oneIn(t, 2), "minSubGroup: %d", between(t, 0, children))
		} else {
			leaves = append(leaves, leaf{name, pick(t, 1, 2, 1, 2, 0, max(mostWaiting/len(names), 1), max(4/len(names), 1))})
			group.add(true, "minMember: %d", leaves[len(leaves)-1].min)
		}
		var topology fields
		topology.add(oneIn(t, 2), "required: %s", pick(t, levels...))
		topology.add(oneIn(t, 3), "preferred: %s", pick(t, levels...))
		group.add(r.habits.topology, "topology: %s", topology)
		if i > 0 {
			group.add(true, "name: %s, parent: %q, priority: %d", name, parents[i], between(t, 0, 1))
			subGroups = append(subGroups, group.String())
		}
	}
	groups[0].add(len(subGroups) > 0, "subGroups: [%s]", strings.Join(subGroups, ", "))
	groups[0].add(oneIn(t, 5), "strategy: spread")
	r.do("gang %s %s", name, groups[0])
	return leaves
}

func (r *randomRun) podFields(t *rapid.T) (pod fields) {
	var spec, affinity fields
	affinity.add(r.habits.seeks && oneIn(t, 2), "podAffinity: %s", randomTerms(t))
	affinity.add(r.habits.avoids && oneIn(t, 2), "podAntiAffinity: %s", randomTerms(t))
	spec.add(len(affinity) > 0, "affinity: %s", affinity)
	spec.add(r.habits.ports && oneIn(t, 2), "containers: [{name: main, ports: [{containerPort: 80, hostPort: %d}]}]", between(t, 80, 81))
	spec.add(r.habits.filters && oneIn(t, 3), "nodeSelector: {%s}", pick(t, "rack: r0", "block: b0"))
	spec.add(r.habits.filters && oneIn(t, 2), "tolerations: [{key: odd, operator: Exists}]")
	// They are of one user, since no Queue keeps the users' past for a new engine.
	pod.add(true, "gpu: %d, cpu: %d, labels: {app: %s, berth.dev/user: u}", between(t, 0, 4), between(t, 0, 3), pick(t, apps...))
	pod.add(oneIn(t, 5), "priority: 1")
	pod.add(oneIn(t, 2), "owner: Job/%s", pick(t, "one", "two"))
	pod.add(len(spec) > 0, "spec: %s", spec)
	return pod
}

func randomTerms(t *rapid.T) string {
	var terms []string
	for range pick(t, 1, 1, 1, 2) {
		var term fields
		term.add(true, "topologyKey: %s", pick(t, levels...))
		term.add(true, "labelSelector: {%s}", pick(t, "matchLabels: {app: web}", "matchLabels: {app: db}", "matchLabels: {app: web}",
			"matchExpressions: [{key: app, operator: NotIn, values: [web]}]", "matchExpressions: [{key: app, operator: Exists}]"))
		term.add(oneIn(t, 5), "namespaceSelector: {%s}", pick(t, "", "matchLabels: {team: red}"))
		terms = append(terms, term.String())
	}
	return "{requiredDuringSchedulingIgnoredDuringExecution: [" + strings.Join(terms, ", ") + "]}"
}

func (r *randomRun) addMember(t *rapid.T) {
	name := pick(t, those(gangNames, func(name string) bool { return len(r.membersOf(name)) < mostWaiting })...)
	pod := r.podFields(t)
	pod.add(r.habits.trees, "subgroup: s%d", between(t, 1, 4))
	r.do("pods %s 1 %s", name, pod)
}

func (r *randomRun) addLoner(t *rapid.T) {
	pod := r.podFields(t)
	if oneIn(t, 2) {
		pod.add(true, "lone: true")
	} else {
		pod.add(true, "foreign: true, on: [%s]", pick(t, nodeNames...))
	}
	r.do("pods %s 1 %s", pick(t, "lone", "other/lone"), pod)
}

func (r *randomRun) changePod(t *rapid.T) {
	name := pick(t, r.names("pod")...)
	pod := r.world.pod(keyOf(name))
	switch change := pick(t, "relabel", "terminate", "fail", "succeed", "resize"); {
	case change == "relabel" && pod.Status.Phase == "":
		r.do("patch pod %s {metadata: {labels: {app: %s}}}", name, pick(t, apps...))
	case change == "terminate" || pod.Status.Phase != "":
		r.do("terminate pod %s", name)
	case change == "fail":
		r.do("fail pod %s", name)
	case pod.Spec.NodeName == "":
		r.do("patch pod %s {spec: {nodeName: %s}}", name, pick(t, nodeNames...))
	case change == "succeed":
		r.do("succeed pod %s", name)
		r.audit(t) // a success outlives its pod only once it is published
	default:
		r.do("patch pod %s {spec: {containers: [{name: main, resources: {requests: {cpu: %d}}}]}, "+
			"status: {containerStatuses: [{name: main, allocatedResources: {cpu: %d}, resources: {}}]}}", name, between(t, 1, 6), between(t, 1, 6))
	}
}

// recreatePod replaces a pod by one of the same name.
func (r *randomRun) recreatePod(t *rapid.T) {
	name := pick(t, r.names("pod")...)
	pod := r.world.pod(keyOf(name))
	r.do("delete pod %s", name)
	r.transcript.WriteString("# and it is created again\n")
	pod.Spec.NodeName, pod.DeletionTimestamp, pod.Status = "", nil, corev1.PodStatus{}
	r.world.put(pod)
}

func (r *randomRun) landAll(*rapid.T) { r.do("land") }

func (r *randomRun) answerOne(t *rapid.T) {
	b := pick(t, r.inFlight...)
	if oneIn(t, 2) {
		for _, other := range r.inFlight {
			if other.Pod == b.Pod {
				r.paused[other.UID] = true
				r.do("refuse %s", nameOf(b.Pod))
			}
		}
	}
	r.do("land %s", nameOf(b.Pod))
}

func (r *randomRun) restartEngine(t *rapid.T) {
	r.do("restart")
	introduceGPUs(r.world.engine)
	clear(r.paused)
	r.audit(t) // as the live driver does once it has read the cluster
}
