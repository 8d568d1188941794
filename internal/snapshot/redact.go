package snapshot

import (
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/storage/ephemeral"

	"berth.dev/berth/internal/ingest"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/ingest/kai"
	"berth.dev/berth/internal/ingest/volcano"
	"berth.dev/berth/internal/model"
)

// A redaction renames a string in the same way wherever it stands, which keeps every reference and selector true.
// What berth works out from the spelling of a name is first written down, or noted so that the new name has it too.
type redaction struct {
	names *names
	// rename is applied to each part of a string that could be a name.
	rename func(string) string

	firstPods map[model.GangKey]string
	// rackLabels are the node labels that look like topology, and compared those whose values are numbers to a rule.
	rackLabels, compared sets.Set[string]
	// expressions are those of CEL, which may look into the spelling of a device's attributes.
	expressions sets.Set[string]
	isRead      map[resourcev1.QualifiedName]bool
}

func newRedaction(keep []string) *redaction {
	r := &redaction{
		names: newNames(), firstPods: map[model.GangKey]string{}, isRead: map[resourcev1.QualifiedName]bool{},
		rackLabels: sets.New[string](), compared: sets.New[string](), expressions: sets.New[string](),
	}
	r.names.kept.Insert(reservedNames...).Insert(keep...)
	return r
}

// notePod writes down what berth has read from a pod's names.
func (r *redaction) notePod(pod *corev1.Pod, read *model.PodSpec) {
	ingest.NoteDerived(pod, read)
	pod.GenerateName = "" // it bears only on the index
	if first, has := r.firstPods[read.GangKey]; has {
		r.names.link(pod.Name, first)
	} else if !read.GangKey.Lone && read.GangKey.Name != "" {
		r.firstPods[read.GangKey] = pod.Name
	}
	if read.Implied != nil {
		r.noteLeaf(read.SubGroup)
		pool := pod.Labels[kai.PoolLabel]
		if project, is := strings.CutSuffix(read.Implied.Queue, "-"+pool); is && pool != "" { // KAI's name for a project's queue
			r.names.seen.Insert(project)
			r.names.joined[read.Implied.Queue] = [...]string{project, pool}
		}
	}
	for _, v := range pod.Spec.Volumes {
		if v.Ephemeral != nil {
			r.names.joined[ephemeral.VolumeClaimName(pod, &v)] = [...]string{pod.Name, v.Name}
		}
	}
}

// madeUpLeaf matches the subgroups that berth names after an owner's parts, and that a gang's status may mention.
var madeUpLeaf = regexp.MustCompile(`^(?:master|worker|leader|segment-\d+|(.+)-(replica-\d+))$`)

func (r *redaction) noteLeaf(name string) {
	switch parts := madeUpLeaf.FindStringSubmatch(name); {
	case parts == nil:
	case parts[1] == "":
		r.names.kept.Insert(name)
	default:
		r.names.joined[name] = [...]string{parts[1], parts[2]}
	}
}

// apply changes the objects in place, and returns the real names by the new ones.
func (r *redaction) apply(objects []runtime.Object) map[string]string {
	r.survey(objects)
	r.rename = func(name string) string {
		r.names.seen.Insert(name)
		return name
	}
	r.walkAll(objects) // to see the names, and the rules that bear on them
	clear(r.isRead)

	renamed, key := r.names.assign(), map[string]string{}
	r.rename = func(name string) string {
		other, is := renamed[name]
		if !is {
			return name
		}
		key[other] = name
		return other
	}
	r.walkAll(objects)
	return key
}

func (r *redaction) survey(objects []runtime.Object) {
	var nodes, zones []string
	for _, object := range objects {
		switch o := object.(type) {
		case *corev1.Node:
			nodes = append(nodes, o.Name)
			for resource := range o.Status.Allocatable { // a taint of that name is tolerated by those who ask for it
				if strings.Contains(string(resource), "/") {
					r.names.kept.Insert(string(resource))
				}
			}
			for label := range o.Labels {
				if model.LooksLikeTopology(label) {
					r.rackLabels.Insert(label)
				}
			}
		case *volcano.HyperNode:
			zones = append(zones, o.Name)
		case *volcano.PodGroup:
			for _, policy := range o.Spec.SubGroupPolicy {
				r.compared.Insert(policy.MatchLabelKeys...)
			}
		case *resourcev1.DeviceClass, *storagev1.CSIDriver:
			r.names.kept.Insert(metaOf(o).Name)
		case *storagev1.CSINode:
			for _, driver := range o.Spec.Drivers {
				r.names.kept.Insert(driver.Name)
			}
		}
	}
	for _, object := range objects {
		if h, is := object.(*volcano.HyperNode); is {
			spellOutPatterns(h, map[string][]string{"Node": nodes, "HyperNode": zones})
		}
	}
}

// spellOutPatterns replaces each pattern among a HyperNode's members by the names that it picks.
func spellOutPatterns(h *volcano.HyperNode, byType map[string][]string) {
	members := h.Spec.Members
	h.Spec.Members = nil
	for _, m := range members {
		pattern, err := regexp.Compile(m.Selector.Regex.Pattern)
		isPattern := m.Selector.Exact.Name == "" && m.Selector.Regex.Pattern != ""
		if m.Selector.Regex.Pattern = ""; !isPattern || err != nil {
			h.Spec.Members = append(h.Spec.Members, m)
			continue
		}
		for _, name := range byType[m.Type] {
			if m.Selector.Exact.Name = name; pattern.MatchString(name) {
				h.Spec.Members = append(h.Spec.Members, m)
			}
		}
	}
}

// A separator stands between names: in a label's key, a path, a list of zones, or the name of a segment or set.
var separator = regexp.MustCompile(`__|[/\[\],?]`)

// text renames the names in a string.
func (r *redaction) text(s string) string {
	if domain, _, isKey := strings.Cut(s, "/"); s == "" || (isKey && (publicDomains.Has(domain) || r.names.kept.Has(s))) {
		return s
	}
	var renamed strings.Builder
	start := 0
	for _, at := range append(separator.FindAllStringIndex(s, -1), []int{len(s), len(s)}) {
		if name := s[start:at[0]]; name != "" {
			renamed.WriteString(r.rename(name))
		}
		renamed.WriteString(s[at[0]:at[1]])
		start = at[1]
	}
	if r.rackLabels.Has(s) && renamed.String() != s {
		renamed.WriteString("-rack")
	}
	return renamed.String()
}

// A cardEntry starts with the name of a GPU.
var cardEntry = regexp.MustCompile(`[^:;]+`)

// value renames that of a label, an annotation or a taint, unless it is a setting.
func (r *redaction) value(key, value string) string {
	_, err := strconv.ParseInt(value, 10, 64)
	switch {
	case key == taskGroupsKey && value != "":
		return rewriteTaskGroups(value, func(name *string, nodes *dialect.Placement) {
			*name = r.text(*name)
			r.walk(reflect.ValueOf(nodes), r.text)
		})
	case key == volcano.RegisterKey || key == volcano.AssignedKey:
		return cardEntry.ReplaceAllStringFunc(value, func(entry string) string {
			name, figures, _ := strings.Cut(entry, ",")
			return r.text(name) + "," + figures
		})
	case settings.Has(key), err == nil && r.compared.Has(key):
		return value
	default:
		return r.text(value)
	}
}

// mayBeRead reports whether any expression mentions a device's attribute.
func (r *redaction) mayBeRead(attribute resourcev1.QualifiedName) bool {
	name := string(attribute[strings.LastIndexByte(string(attribute), '/')+1:])
	if _, isKnown := r.isRead[attribute]; !isKnown {
		r.isRead[attribute] = slices.ContainsFunc(r.expressions.UnsortedList(), regexp.MustCompile(`\b`+regexp.QuoteMeta(name)+`\b`).MatchString)
	}
	return r.isRead[attribute]
}
