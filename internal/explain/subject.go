package explain

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"berth.dev/berth/internal/inspect"
	"berth.dev/berth/internal/text"
)

// workloads are the kinds whose pods are found by their spec.selector.
var workloads = []schema.GroupVersionResource{
	batchv1.SchemeGroupVersion.WithResource("jobs"),
	appsv1.SchemeGroupVersion.WithResource("deployments"),
	appsv1.SchemeGroupVersion.WithResource("statefulsets"),
}

var shortNames = map[string]string{"po": "pod", "pg": "podgroup", "deploy": "deployment", "sts": "statefulset", "vcjob": "job.batch.volcano.sh", "vj": "job.batch.volcano.sh"}

// askedElsewhere has the command for each kind that is in no namespace.
var askedElsewhere = map[string]string{"queue": "berth status", "window": "kubectl describe window", "pool": "kubectl describe pool", "node": "kubectl describe node"}

// claimantKind is the kind of a Subject whose name is the reference that a victim was given.
const claimantKind = "claimant"

// A Subject is what someone asks about.
type Subject struct {
	// kind is in lower case and singular. It and the API group are empty if they were not given.
	kind, group, name string
}

// ParseSubject reads NAME, KIND/NAME or KIND NAME. A kind may have its group, as in job.batch.
func ParseSubject(args ...string) (Subject, error) {
	given := strings.Join(args, "/")
	kind, name, hasKind := strings.Cut(given, "/")
	if !hasKind {
		kind, name = "", given
	}
	if (hasKind && kind == "") || len(validation.IsDNS1123Subdomain(strings.ReplaceAll(strings.ToLower(name), "_", "-"))) > 0 {
		return Subject{}, fmt.Errorf("%s is neither a name nor KIND/NAME", text.Quote(given))
	}
	subject := subjectOf(kind, name)
	if command := askedElsewhere[subject.kind]; command != "" {
		return Subject{}, fmt.Errorf("a %s is no gang, pod or job; for that, run: %s %s", subject.kind, command, name)
	}
	return subject, nil
}

func subjectOf(kind, name string) Subject {
	kind = strings.ToLower(kind)
	kind, group, _ := strings.Cut(cmp.Or(shortNames[kind], kind), ".")
	return Subject{strings.TrimSuffix(kind, "s"), group, name}
}

func (s Subject) String() string {
	return text.Printable(cmp.Or(s.kind, "gang, pod or job")) + " " + text.Quote(s.name)
}

// mayBe reports whether the subject could be an object of some resource.
func (s Subject) mayBe(resource schema.GroupVersionResource) bool {
	return (s.kind == "" || s.kind+"s" == resource.Resource) && (s.group == "" || s.group == resource.Group)
}

// mayOwn reports whether the subject could be the owner of a gang.
func (s Subject) mayOwn() bool {
	return s.kind == "" || (!s.mayBe(pods) && !slices.ContainsFunc(groupKinds(), func(k groupKind) bool { return s.mayBe(k.GroupVersionResource) }))
}

// madeUpSuffix ends the name that berth gives the gang of a workload.
var madeUpSuffix = regexp.MustCompile(`-[0-9a-f]{5}$`)

// owns goes by the name too, since the owner of such a gang may be only a part of its workload, as a JobSet's Job is.
func (s Subject) owns(g *inspect.Gang) bool {
	isNamedAfter := g.Kind == inspect.KindGang && len(g.Owners) > 0 && g.Name != s.name && madeUpSuffix.ReplaceAllString(g.Name, "") == s.name
	return isNamedAfter || slices.ContainsFunc(g.Owners, s.is)
}

func (s Subject) is(owner metav1.OwnerReference) bool {
	group, _, _ := strings.Cut(owner.APIVersion, "/")
	return owner.Name == s.name && (s.kind == "" || s.kind == subjectOf(owner.Kind, "").kind) && (s.group == "" || s.group == group)
}
