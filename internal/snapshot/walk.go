package snapshot

import (
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/ingest/dialect"
	"berth.dev/berth/internal/model"
)

func (r *redaction) walkAll(objects []runtime.Object) {
	for _, object := range objects {
		meta := metaOf(object)
		documents := r.takeDocuments(meta)
		r.walk(reflect.ValueOf(object), r.text)
		for key, text := range documents {
			metav1.SetMetaDataAnnotation(meta, key, text)
		}
	}
}

// takeDocuments removes berth's annotations that hold more than one value, and returns those in JSON, redacted.
func (r *redaction) takeDocuments(meta *metav1.ObjectMeta) map[string]string {
	documents := map[string]string{}
	take := func(key string, document any) {
		if delete(meta.Annotations, key); !reflect.ValueOf(document).IsNil() {
			r.walk(reflect.ValueOf(document), r.text)
			documents[key] = encode(document)
		}
	}
	if meta.Namespace == "" {
		take(v1alpha1.RecordAnnotation, recordOf[v1alpha1.QueueStatus](meta))
	} else {
		take(v1alpha1.RecordAnnotation, recordOf[v1alpha1.GangStatus](meta))
	}
	take(v1alpha1.NoticeAnnotation, decode[v1alpha1.Notice](meta.Annotations[v1alpha1.NoticeAnnotation]))
	take(v1alpha1.OutlookAnnotation, decode[v1alpha1.PodOutlook](meta.Annotations[v1alpha1.OutlookAnnotation]))
	delete(meta.Annotations, v1alpha1.WarningsAnnotation)
	return documents
}

type record[Status any] struct {
	UID    types.UID `json:"uid"`
	Status Status    `json:",embed"`
}

func recordOf[Status v1alpha1.GangStatus | v1alpha1.QueueStatus](meta *metav1.ObjectMeta) *record[Status] {
	if _, has := meta.Annotations[v1alpha1.RecordAnnotation]; !has {
		return nil
	}
	if status := dialect.Recall[Status](meta); status != nil {
		return &record[Status]{meta.UID, *status}
	}
	return nil
}

// walk renames the strings in a value. One that has a type of its own is among an API's constants, unless it is a UID.
func (r *redaction) walk(v reflect.Value, rename func(string) string) {
	switch v.Kind() {
	case reflect.String:
		if t := v.Type(); t == reflect.TypeFor[string]() || t == reflect.TypeFor[types.UID]() {
			v.SetString(rename(v.String()))
		}
	case reflect.Pointer:
		r.walk(v.Elem(), rename)
	case reflect.Slice:
		for i := range v.Len() {
			r.walk(v.Index(i), rename)
		}
	case reflect.Map:
		r.walkMap(v)
	case reflect.Struct:
		r.walkStruct(v)
	default:
	}
}

func (r *redaction) walkStruct(v reflect.Value) {
	var key string // of a taint, a toleration or a requirement, whose values follow it
	switch o := v.Addr().Interface().(type) {
	case *metav1.Time, *metav1.MicroTime, *resource.Quantity, *intstr.IntOrString:
		return
	case *resourcev1.CELDeviceSelector:
		r.expressions.Insert(o.Expression)
		return
	case *corev1.PodCondition:
		if o.Type == v1alpha1.DestinationsCondition { // its message is no prose
			all := model.Destinations(o.Message).Split()
			r.walk(reflect.ValueOf(all), r.text)
			o.Message = string(model.JoinDestinations(all))
			return
		}
	case *corev1.NodeSelectorRequirement:
		r.noteOperator(o.Key, string(o.Operator))
	case *corev1.Toleration:
		r.noteOperator(o.Key, string(o.Operator))
	}
	for i := range v.NumField() {
		field := v.Field(i)
		if field.IsZero() {
			continue
		}
		switch name := v.Type().Field(i).Name; {
		case wordFields.Has(name) && holdsStrings(field.Type()):
		case proseFields.Has(name):
			field.SetZero()
		case name == "Value" || name == "Values":
			r.walk(field, func(value string) string { return r.value(key, value) })
		case name == "Key" && field.Kind() == reflect.String:
			key = field.String()
			fallthrough
		default:
			r.walk(field, r.text)
		}
	}
}

func holdsStrings(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	return t.Kind() == reflect.String
}

func (r *redaction) noteOperator(key, operator string) {
	if operator == string(corev1.NodeSelectorOpGt) || operator == string(corev1.NodeSelectorOpLt) {
		r.compared.Insert(key)
	}
}

func (r *redaction) walkMap(v reflect.Value) {
	if v.Len() == 0 {
		return
	}
	if fields, is := reflect.TypeAssert[map[string]any](v); is {
		r.walkOwnerFields(fields)
		return
	}
	renamed := reflect.MakeMapWithSize(v.Type(), v.Len())
	for entries := v.MapRange(); entries.Next(); {
		key, value := entries.Key().String(), reflect.New(v.Type().Elem()).Elem()
		value.Set(entries.Value())
		switch typed := entries.Key().Interface().(type) {
		case corev1.ResourceName:
			if class, rest, is := strings.Cut(key, storageClassQuota); is {
				key = r.text(class) + storageClassQuota + rest
			}
		case resourcev1.QualifiedName:
			if !r.mayBeRead(typed) {
				r.walk(value, r.text)
			}
		default:
			r.walk(value, func(value string) string { return r.value(key, value) })
			key = r.text(key)
		}
		renamed.SetMapIndex(reflect.ValueOf(key).Convert(v.Type().Key()), value)
	}
	v.Set(renamed)
}

const storageClassQuota = ".storageclass.storage.k8s.io/"

// walkOwnerFields renames what ownerFields saves of a workload's parts.
func (r *redaction) walkOwnerFields(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			r.walkOwnerFields(item)
		}
	case map[string]any:
		for field, child := range value {
			switch text, isText := child.(string); {
			case isText && !strings.Contains(field, "Policy"):
				value[field] = r.text(text)
			case field == "labels" || field == "annotations" || field == "nodeSelector":
				value[field] = redacted[map[string]string](r, child)
			case field == "name": // the tasks that one depends on
				value[field] = redacted[[]string](r, child)
			case field == "tolerations":
				value[field] = redacted[[]corev1.Toleration](r, child)
			case field == "affinity":
				value[field] = redacted[corev1.Affinity](r, child)
			case field != "resources":
				r.walkOwnerFields(child)
			}
		}
	}
}

func redacted[T any](r *redaction, value any) T {
	typed := convert[T](value)
	r.walk(reflect.ValueOf(&typed), r.text)
	return typed
}
