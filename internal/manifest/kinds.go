package manifest

import (
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/ingest/operator"
	"berth.dev/berth/internal/kinds"
	"berth.dev/berth/internal/text"
)

type object = kinds.Object

type kind kinds.Kind

// known holds the kinds that are read, besides the operators'. Any other is skipped.
var known = func() map[metav1.TypeMeta]*kind {
	byType := map[metav1.TypeMeta]*kind{}
	for _, k := range ingest.Kinds {
		byType[metav1.TypeMeta{APIVersion: k.GroupVersion().String(), Kind: k.Kind}] = new(kind(k))
	}
	return byType
}()

func kindOf(t metav1.TypeMeta) (_ *kind, isRead bool) {
	if k, is := known[t]; is {
		return k, true
	}
	k, is := operator.ManifestKind(t.GroupVersionKind())
	return new(kind(k)), is
}

// namesake returns the kind of Kubernetes' or berth's with that name in any letter case. Two APIs serve events, so
// neither is a misspelling.
func namesake(name string) (kinds.Kind, bool) {
	for _, k := range kinds.Native {
		if strings.EqualFold(k.Kind, name) && k.Kind != kinds.Events.Kind {
			return k, true
		}
	}
	return kinds.Kind{}, false
}

var kindName = regexp.MustCompile(`^[A-Za-z][-A-Za-z0-9]*$`)

// misspelt says what is wrong with an unknown type, if it looks meant for berth to read.
func misspelt(t metav1.TypeMeta) *flaw {
	group := groupOf(t)
	meant, found := namesake(t.Kind)
	switch {
	case t.Kind == "":
		return flawf("/kind", "missing")
	case !kindName.MatchString(t.Kind):
		return flawf("/kind", "%s is not the name of a kind", text.Quote(t.Kind))
	case strings.EqualFold(t.Kind, "List"):
		return flawf("/kind", "%s should be \"List\"", text.Quote(t.Kind))
	case !found && group == v1alpha1.GroupVersion.Group:
		return flawf("/kind", "%s has no kind %s, only %s", group, text.Quote(t.Kind), strings.Join(kindsIn(group), ", "))
	case !found || isThirdParty(group):
		return nil
	case t.Kind != meant.Kind:
		return flawf("/kind", "%s should be %q", text.Quote(t.Kind), meant.Kind)
	case t.APIVersion == "":
		return flawf("/apiVersion", "missing; it should be %q", meant.GroupVersion())
	default:
		return flawf("/apiVersion", "%s should be %q", text.Quote(t.APIVersion), meant.GroupVersion())
	}
}

func groupOf(t metav1.TypeMeta) string {
	group, _, _ := strings.Cut(t.APIVersion, "/")
	return strings.ToLower(group)
}

// isThirdParty reports whether a group may have a Job, Queue or Node of its own, as Volcano and Longhorn do.
func isThirdParty(group string) bool {
	return strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io") && !strings.Contains(group, "berth.")
}

func kindsIn(group string) []string {
	var names []string
	for _, k := range kinds.Native {
		if k.Group == group {
			names = append(names, k.Kind)
		}
	}
	slices.Sort(names)
	return names
}

// skippedName adds the group to a kind that could be taken for one that is read.
func skippedName(t metav1.TypeMeta) string {
	if _, found := namesake(t.Kind); found {
		return text.Printable(t.Kind + "." + groupOf(t))
	}
	return t.Kind
}
