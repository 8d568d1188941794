// Package manifest reads Kubernetes objects from files, as people save them.
package manifest

import (
	"errors"
	"fmt"
	"io"
	"os"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"

	"berth.dev/berth/api/v1alpha1"
)

// Set is what was read.
type Set struct {
	// Objects are typed pointers, in input order.
	Objects []runtime.Object
	// Skipped counts the objects of each kind that berth has no use for.
	Skipped map[string]int
}

var kinds = map[string]runtime.Object{
	"Node":                &corev1.Node{},
	"Pod":                 &corev1.Pod{},
	"Namespace":           &corev1.Namespace{},
	"ResourceQuota":       &corev1.ResourceQuota{},
	"PriorityClass":       &schedulingv1.PriorityClass{},
	"PodDisruptionBudget": &policyv1.PodDisruptionBudget{},
	"DaemonSet":           &appsv1.DaemonSet{},
	"Gang":                &v1alpha1.Gang{},
	"Queue":               &v1alpha1.Queue{},
}

// Read returns the objects in the files, or in stdin for "-".
func Read(paths []string, stdin io.Reader) (*Set, error) {
	set := &Set{Skipped: map[string]int{}}
	for _, path := range paths {
		if err := set.read(path, stdin); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return set, nil
}

func (s *Set) read(path string, in io.Reader) error {
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		in = file
	}
	for documents := yaml.NewYAMLOrJSONDecoder(in, 4096); ; {
		var document runtime.RawExtension
		if err := documents.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if len(document.Raw) == 0 {
			continue
		}
		var meta metav1.TypeMeta
		if err := json.Unmarshal(document.Raw, &meta); err != nil {
			return err
		}
		empty, ok := kinds[meta.Kind]
		if !ok {
			s.Skipped[meta.Kind]++
			continue
		}
		object := empty.DeepCopyObject()
		if err := json.Unmarshal(document.Raw, object); err != nil {
			return err
		}
		s.Objects = append(s.Objects, object)
	}
}
