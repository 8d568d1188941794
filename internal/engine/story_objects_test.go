package engine_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
	strictjson "sigs.k8s.io/json"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/model"
)

// amounts is what a node offers or a pod requests.
type amounts struct {
	GPU       *resource.Quantity  `json:"nvidia.com/gpu"`
	CPU       *resource.Quantity  `json:"cpu"`
	Memory    *resource.Quantity  `json:"memory"`
	Resources corev1.ResourceList `json:"resources"`
}

// over returns the defaults, with the amounts in the place of any that they name.
func (a amounts) over(defaults corev1.ResourceList) corev1.ResourceList {
	list := corev1.ResourceList{}
	maps.Copy(list, defaults)
	maps.Copy(list, a.Resources)
	for name, quantity := range map[corev1.ResourceName]*resource.Quantity{gpu: a.GPU, corev1.ResourceCPU: a.CPU, corev1.ResourceMemory: a.Memory} {
		if quantity != nil {
			list[name] = *quantity
		}
	}
	return list
}

type nodeBody struct {
	amounts
	Rack   string          `json:"rack"` // the label rack
	Labels labels.Set      `json:"labels"`
	Spec   corev1.NodeSpec `json:"spec"`
}

var usualNode = corev1.ResourceList{
	corev1.ResourceCPU: resource.MustParse("64"), corev1.ResourceMemory: resource.MustParse("256Gi"), corev1.ResourcePods: resource.MustParse("110"),
}

func (b nodeBody) node(name string) *corev1.Node {
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels.Merge(labels.Set{corev1.LabelHostname: name}, b.Labels)},
		Spec:       b.Spec, Status: corev1.NodeStatus{Allocatable: b.over(usualNode)},
	}
	if b.Rack != "" {
		node.Labels["rack"] = b.Rack
	}
	return node
}

type podBody struct {
	amounts // of its first container
	supplyBody
	// Gang is the label berth.dev/gang. It is the pods' name unless they are lone or foreign, or form a gang by their owner.
	Gang     string `json:"gang"`
	SubGroup string `json:"subgroup"`
	Lone     bool   `json:"lone"`
	Foreign  bool   `json:"foreign"` // another scheduler's
	// On binds the first pods to these nodes.
	On       []string `json:"on"`
	Priority *int32   `json:"priority"`
	// Owner is Job/x, or Job/x@2 for a later Job of that name.
	Owner       string            `json:"owner"`
	Labels      labels.Set        `json:"labels"`
	Annotations map[string]string `json:"annotations"`
	Spec        corev1.PodSpec    `json:"spec"`
	Status      corev1.PodStatus  `json:"status"`
}

func (b podBody) pod(stem model.Key, number int) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: stem.Namespace, Name: fmt.Sprint(stem.Name, "-", number), Labels: labels.Merge(b.Labels, nil), Annotations: b.Annotations,
		},
		Spec: *b.Spec.DeepCopy(), Status: b.Status,
	}
	pod.Spec.SchedulerName, pod.Spec.Priority = schedulerName, cmp.Or(b.Priority, b.Spec.Priority)
	if b.Foreign {
		pod.Spec.SchedulerName = corev1.DefaultSchedulerName
	}
	if len(pod.Spec.Containers) == 0 {
		pod.Spec.Containers = []corev1.Container{{Name: "main"}}
	}
	pod.Spec.Containers[0].Resources.Requests = b.over(pod.Spec.Containers[0].Resources.Requests)
	if kind, name, has := strings.Cut(b.Owner, "/"); has {
		name, _, _ = strings.Cut(name, "@")
		pod.OwnerReferences = []metav1.OwnerReference{{Kind: kind, Name: name, UID: types.UID(b.Owner), Controller: new(true)}}
	}
	if byOwner := b.Owner != "" && b.Labels.Has(v1alpha1.MinMemberLabel); b.Gang != "" || (!b.Lone && !b.Foreign && !byOwner) {
		pod.Labels[v1alpha1.GangLabel] = cmp.Or(b.Gang, stem.Name)
	}
	if b.SubGroup != "" {
		pod.Labels[v1alpha1.SubGroupLabel] = b.SubGroup
	}
	return pod
}

func (s *story) putNode(c call) { s.world.put(decode[nodeBody](s, c).node(s.name(c))) }

func (s *story) putNodes(c call) {
	prefix, count := s.nameAndCount(c)
	body := decode[nodeBody](s, c)
	for i := range count {
		s.world.put(body.node(fmt.Sprint(prefix, i)))
	}
}

func (s *story) putQueue(c call) {
	queue := &v1alpha1.Queue{ObjectMeta: metav1.ObjectMeta{Name: s.name(c)}, Spec: decode[v1alpha1.QueueSpec](s, c)}
	if old, exists := s.world.objects[refTo(queue)].(*v1alpha1.Queue); exists {
		queue.Status = old.Status
	}
	s.world.put(queue)
}

func (s *story) putPool(c call) {
	pool := &v1alpha1.Pool{ObjectMeta: metav1.ObjectMeta{Name: s.name(c)}}
	pool.Spec.NodeSelector = &metav1.LabelSelector{MatchLabels: labels.Set{"pool": pool.Name}}
	s.world.put(pool)
}

func (s *story) putGang(c call) {
	key := keyOf(s.name(c))
	gang := cmp.Or(s.world.gang(key), &v1alpha1.Gang{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}})
	gang.Spec = decode[v1alpha1.GangSpec](s, c)
	s.world.put(gang)
}

func (s *story) putPods(c call) {
	name, count := s.nameAndCount(c)
	stem, body := keyOf(name), decode[podBody](s, c)
	for i := range count {
		pod := body.pod(stem, s.numbered[stem])
		if i < len(body.On) {
			pod.Spec.NodeName = body.On[i]
		}
		s.numbered[stem]++
		s.supply(pod, body.supplyBody)
		s.world.put(pod)
	}
}

func init() { runtime.Must(v1alpha1.AddToScheme(scheme.Scheme)) }

func (s *story) putObject(c call) {
	text := s.toJSON(c.body)
	var kind metav1.TypeMeta
	s.check(json.Unmarshal(text, &kind))
	o, err := scheme.Scheme.New(kind.GroupVersionKind())
	s.check(err)
	s.unmarshal(text, o)
	s.world.put(o.(object))
}

func (s *story) patch(c call) {
	for _, old := range s.find(c) {
		text, err := json.Marshal(old)
		s.check(err)
		text, err = strategicpatch.StrategicMergePatch(text, s.toJSON(c.body), old)
		s.check(err)
		patched := reflect.New(reflect.TypeOf(old).Elem()).Interface().(object)
		s.unmarshal(text, patched)
		s.world.put(patched)
	}
}

func (s *story) delete(c call) {
	for _, o := range s.find(c) {
		s.world.remove(o)
	}
}

func (s *story) succeed(c call) {
	s.eachPod(c, func(pod *corev1.Pod) { s.world.end(pod, corev1.PodSucceeded) })
}

func (s *story) fail(c call) {
	s.eachPod(c, func(pod *corev1.Pod) { s.world.end(pod, corev1.PodFailed) })
}

func (s *story) terminate(c call) { s.eachPod(c, s.world.terminate) }

func (s *story) eachPod(c call, change func(*corev1.Pod)) {
	for _, o := range s.find(c) {
		pod, is := o.(*corev1.Pod)
		s.require(is, "only a pod can do that")
		change(pod.DeepCopy())
	}
}

// find returns the objects that a call lists as KIND NAME...
func (s *story) find(c call) (found []object) {
	s.require(len(c.words) > 1, "want KIND NAME...")
	for _, name := range c.words[1:] {
		o := cmp.Or(s.world.objects[ref{c.words[0], keyOf(name)}], s.world.objects[ref{c.words[0], model.Key{Name: name}}])
		s.require(o != nil, "there is no %s %s", c.words[0], name)
		found = append(found, o)
	}
	return found
}

func (s *story) name(c call) string {
	s.require(len(c.words) == 1, "want one word")
	return c.words[0]
}

func (s *story) nameAndCount(c call) (name string, count int) {
	s.require(len(c.words) == 2, "want NAME COUNT")
	count, err := strconv.Atoi(c.words[1])
	s.check(err)
	return c.words[0], count
}

func keyOf(name string) model.Key {
	if namespace, name, has := strings.Cut(name, "/"); has {
		return model.Key{Namespace: namespace, Name: name}
	}
	return model.Key{Namespace: metav1.NamespaceDefault, Name: name}
}

func nameOf(key model.Key) string {
	return strings.TrimPrefix(key.String(), metav1.NamespaceDefault+"/")
}

func decode[T any](s *story, c call) (body T) {
	s.unmarshal(s.toJSON(c.body), &body)
	return body
}

func (s *story) toJSON(flow string) []byte {
	tree := map[string]any{}
	s.check(yaml.Unmarshal([]byte(cmp.Or(flow, "{}")), &tree))
	text, err := json.Marshal(tree)
	s.check(err)
	return bytes.ReplaceAll(text, []byte(`"gpu":`), []byte(`"`+gpu+`":`))
}

func (s *story) unmarshal(text []byte, into any) {
	faults, err := strictjson.UnmarshalStrict(text, into)
	s.check(errors.Join(append(faults, err)...))
}
