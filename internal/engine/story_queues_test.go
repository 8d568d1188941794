package engine_test

import (
	"cmp"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/config"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/plugin"
)

func (s *story) configure(c call) {
	file, err := os.CreateTemp("", "story-*.yaml")
	s.check(err)
	defer os.Remove(file.Name())
	_, err = file.WriteString(c.body)
	s.check(cmp.Or(err, file.Close()))
	source := config.File{Path: file.Name()}
	for _, p := range s.world.plugins {
		source.Voters = append(source.Voters, p.Name())
	}
	s.world.config, err = source.Read()
	s.check(err)
	s.world.engine.Configure(s.world.config)
}

// shares reads the stored statuses, so it also shows a change that a pass failed to name.
func (s *story) shares(c call) {
	s.require(len(c.words) > 0, "want RESOURCE [QUEUE...]")
	resource, names := corev1.ResourceName(c.words[0]), c.words[1:]
	if resource == "gpu" {
		resource = gpu
	}
	s.settle("")
	for _, o := range s.world.all() {
		if queue, is := o.(*v1alpha1.Queue); is && (len(names) == 0 || slices.Contains(names, queue.Name)) {
			s.printf("%s: %s", queue.Name, describeQueue(&queue.Status, resource))
		}
	}
}

func describeQueue(status *v1alpha1.QueueStatus, resource corev1.ResourceName) string {
	var parts []string
	add := func(field string, list corev1.ResourceList) {
		if amount, has := list[resource]; has {
			parts = append(parts, fmt.Sprintf("%s %.6g", field, amount.AsApproximateFloat64()))
		}
	}
	add("deserved", status.Deserved)
	add("share", status.Share)
	add("used", status.Used)
	add("borrowed", status.Borrowed)
	add("waiting", status.Waiting)
	if status.Message != "" {
		parts = append(parts, status.Message)
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}

type voterBody struct {
	// Permits and Rejects name gangs. It abstains on others.
	Permits []string `json:"permits"`
	Rejects []string `json:"rejects"`
	// For is how long it rejects those gangs after their creation, if not for ever.
	For metav1.Duration `json:"for"`
	// Seats is how many gangs it lets in at a time, if not all.
	Seats int `json:"seats"`
}

type storyVoter struct {
	voterBody
	name  string
	story *story
	heard []plugin.Gang
}

func (s *story) putVoter(c call) {
	s.world.plugins = append(s.world.plugins, &storyVoter{voterBody: decode[voterBody](s, c), name: s.name(c), story: s})
	s.restart(c)
}

func nameOfGang(gang plugin.Gang) string {
	return nameOf(model.Key{Namespace: gang.Namespace, Name: gang.Name})
}

func (v *storyVoter) Name() string { return v.name }

func (v *storyVoter) Vote(gang plugin.Gang, now time.Time) plugin.Ballot {
	name, until := nameOfGang(gang), gang.Created.Add(v.For.Duration)
	switch rejects := slices.Contains(v.Rejects, name); {
	case rejects && v.For.Duration == 0:
		return plugin.Ballot{Vote: plugin.Reject, Message: "never"}
	case rejects && now.Before(until):
		return plugin.Ballot{Vote: plugin.Reject, Message: "not yet", Until: until}
	case v.Seats > 0 && len(v.heard) >= v.Seats:
		return plugin.Ballot{Vote: plugin.Reject, Message: "no seat is free"}
	case slices.Contains(v.Permits, name):
		return plugin.Ballot{Vote: plugin.Permit}
	default:
		return plugin.Ballot{}
	}
}

func (v *storyVoter) Admitted(gang plugin.Gang) {
	v.heard = append(v.heard, gang)
	v.story.printf("%s hears that %s is in %s for %s GPUs", v.name, nameOfGang(gang), gang.Queue, gang.Minimum.Name(gpu, ""))
}

func (v *storyVoter) Released(gang plugin.Gang) {
	at := slices.IndexFunc(v.heard, func(other plugin.Gang) bool { return reflect.DeepEqual(other, gang) })
	v.story.require(at >= 0, "%s is released, but was not admitted like that", nameOfGang(gang))
	v.heard = slices.Delete(v.heard, at, at+1)
	v.story.printf("%s hears that %s is out", v.name, nameOfGang(gang))
}
