package differential

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/internal/testbed"
)

const (
	probeName = "probe"
	// pin is a resource that only a scene's target has. Node affinity would pin as well, but it sways spread constraints.
	pin corev1.ResourceName = "example.com/pin"
)

// A scene is one case: a few nodes, what runs there, and a probe that may go to the target or nowhere.
// Many share a cluster, so all that they name and select by starts with the name of the scene.
type scene struct {
	*rand.Rand
	name, family string
	target       *corev1.Node
	nodes        []*corev1.Node
	probe        *corev1.Pod
	steps        []*step
	// owned come after the probe, whose UID they need.
	owned []*step
	// madeClaims are those from the probe's templates.
	madeClaims []corev1.PodResourceClaimStatus
	names      int
}

// A step creates an object.
type step struct {
	object client.Object
	// before and status fill in what is known only once earlier objects are stored, and what a creation drops.
	before, status func()
	// isDeleted leaves it terminating.
	isDeleted bool
}

func newScene(seed uint64, number int, f family) *scene {
	s := &scene{Rand: rand.New(rand.NewPCG(seed, uint64(number))), name: fmt.Sprint("c", number), family: f.name}
	s.add(parse[corev1.Namespace](`{metadata: {name: %s, labels: {scene: %[1]s, team: red}}}`, s.name))
	s.target = s.addNode()
	s.target.Status.Allocatable[pin] = resource.MustParse("1")
	s.probe = s.newPod(probeName)
	s.probe.Spec.NodeSelector = map[string]string{"scene": s.name}
	s.probe.Spec.Containers[0].Resources.Limits[pin] = resource.MustParse("1")
	f.generate(s)
	if step := s.add(s.probe); len(s.madeClaims) > 0 {
		step.status = func() { s.probe.Status.ResourceClaimStatuses = s.madeClaims }
	}
	s.steps = append(s.steps, s.owned...)
	return s
}

// parse reads flow YAML. The generators are its only input, so an error is a fault in them.
func parse[T any](format string, args ...any) *T {
	var value T
	text := strings.ReplaceAll(fmt.Sprintf(format, args...), "\t", " ")
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		panic(fmt.Sprintf("%v in %s", err, text))
	}
	return &value
}

func pick[T any](s *scene, options ...T) T { return options[s.IntN(len(options))] }

func (s *scene) chance(percent int) bool { return s.IntN(100) < percent }

// between includes both ends.
func (s *scene) between(least, most int) int { return least + s.IntN(most-least+1) }

// some returns a list in flow YAML.
func (s *scene) some(least, most int, item func() string) string {
	items := make([]string, s.between(least, most))
	for i := range items {
		items[i] = item()
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func (s *scene) newName(stem string) string {
	s.names++
	return fmt.Sprintf("%s-%s%d", s.name, stem, s.names)
}

func (s *scene) add(object client.Object) *step {
	s.steps = append(s.steps, &step{object: object})
	return s.steps[len(s.steps)-1]
}

func (s *scene) addNode() *corev1.Node {
	node := parse[corev1.Node](`{metadata: {name: %s, labels: {kubernetes.io/hostname: %[1]s, scene: %s}},
		status: {allocatable: {cpu: 8, memory: 8Gi, pods: 20}}}`, s.newName("node"), s.name)
	s.add(node)
	s.nodes = append(s.nodes, node)
	return node
}

// elsewhere returns a node that is not the target.
func (s *scene) elsewhere() *corev1.Node {
	if len(s.nodes) == 1 {
		s.addNode()
	}
	return s.nodes[1]
}

// mostlyHere returns the target, or at times another node.
func (s *scene) mostlyHere() *corev1.Node {
	if s.chance(75) {
		return s.target
	}
	return s.elsewhere()
}

func (s *scene) newPod(name string) *corev1.Pod {
	pod := parse[corev1.Pod](`{metadata: {namespace: %s, name: %s, labels: {}}, spec: {containers: [{name: main, image: pause}]}}`, s.name, name)
	pod.Spec.Containers[0].Resources.Limits = corev1.ResourceList{}
	return pod
}

// addResident adds a bound pod, which is berth's own or another scheduler's. Its name sorts on either side of the probe's.
func (s *scene) addResident(node *corev1.Node) (*corev1.Pod, *step) {
	pod := s.newPod(pick(s, "a-", "z-") + s.newName("pod"))
	pod.Spec.NodeName, pod.Spec.SchedulerName = node.Name, pick(s, corev1.DefaultSchedulerName, "other")
	return pod, s.add(pod)
}

// addMortal adds a resident that may be terminating, or have finished.
func (s *scene) addMortal(node *corev1.Node) *corev1.Pod {
	pod, step := s.addResident(node)
	if step.isDeleted = s.chance(12); !step.isDeleted && s.chance(10) {
		phase := pick(s, corev1.PodSucceeded, corev1.PodFailed)
		step.status = func() { pod.Status.Phase = phase }
	}
	return pod
}

// store leaves each object as the API server has it.
func (s *scene) store(ctx context.Context, cluster *testbed.Cluster) error {
	for _, step := range s.steps {
		if err := step.take(ctx, cluster); err != nil {
			return fmt.Errorf("case %s (%s): %w", s.name, s.family, err)
		}
	}
	return nil
}

func (s *step) take(ctx context.Context, cluster *testbed.Cluster) error {
	if s.before != nil {
		s.before()
	}
	if err := cluster.Create(ctx, s.object); err != nil {
		return err
	}
	if s.status != nil {
		s.status()
		if err := cluster.Status().Update(ctx, s.object); err != nil {
			return err
		}
	}
	if !s.isDeleted {
		return nil
	}
	if err := cluster.Delete(ctx, s.object); err != nil {
		return err
	}
	return cluster.Get(ctx, client.ObjectKeyFromObject(s.object), s.object)
}

func (s *scene) describe(inFull bool) string {
	if !inFull {
		return "-show prints its objects"
	}
	var text strings.Builder
	for _, step := range s.steps {
		step.object.SetManagedFields(nil)
		encoded, _ := json.Marshal(step.object) // it came from the API server
		fmt.Fprintf(&text, "%T %s\n", step.object, encoded)
	}
	return text.String()
}

// addOwned adds an object that was made for the probe.
func (s *scene) addOwned(object client.Object) {
	s.owned = append(s.owned, &step{object: object, before: func() {
		object.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(s.probe, corev1.SchemeGroupVersion.WithKind("Pod"))})
	}})
}
