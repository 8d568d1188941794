package ingest

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/reason"
)

// A checker keeps the first fault that it is shown. It repeats the CRDs' rules, since manifests that are
// simulated and labels on pods never meet them.
type checker struct{ fault reason.Reason }

func (c *checker) that(holds bool, field, format string, args ...any) {
	if !holds && c.fault == nil {
		c.fault = reason.Invalid{Field: field, Fault: fmt.Sprintf(format, args...)}
	}
}

func (c *checker) atMost(field string, count int, things string, limit int) {
	if count > limit && c.fault == nil {
		c.fault = reason.OverLimit(field, count, things, limit)
	}
}

func (c *checker) labelKey(field, key string) {
	if key != "" {
		c.that(len(validation.IsQualifiedName(key)) == 0, field, "%.64q is not a node label's key", key)
	}
}

func (c *checker) strategy(field string, strategy v1alpha1.Strategy) (spread bool) {
	if strategy != "" {
		c.that(strategy == v1alpha1.Pack || strategy == v1alpha1.Spread, field, "%.64q is neither pack nor spread", strategy)
	}
	return strategy == v1alpha1.Spread
}

// duration reads a length of time, or returns a default if there is none.
func (c *checker) duration(field string, value *v1alpha1.Duration, unset time.Duration) time.Duration {
	if value == nil {
		return unset
	}
	d, err := v1alpha1.ParseDuration(value.String())
	c.that(err == nil, field, "%v", err)
	return d
}

// optional reads a length of time for which zero differs from none.
func (c *checker) optional(field string, value *v1alpha1.Duration) model.Span {
	return model.Span{Length: c.duration(field, value, 0), IsSet: value != nil}
}

// durationLabel is optional for a pod's label.
func (c *checker) durationLabel(labels map[string]string, key string) model.Span {
	if text, has := labels[key]; has {
		return c.optional("label "+key, new(intstr.FromString(text)))
	}
	return model.Span{}
}
