package text

import (
	"reflect"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// DescribeType says what a manifest must have where the program has some type.
func DescribeType(t reflect.Type) string {
	switch t {
	case reflect.TypeFor[metav1.Time](), reflect.TypeFor[metav1.MicroTime](), reflect.TypeFor[time.Time]():
		return "a time, such as 2026-01-31T09:00:00Z"
	case reflect.TypeFor[metav1.Duration]():
		return "a duration, such as 90s or 1h30m"
	case reflect.TypeFor[intstr.IntOrString]():
		return "a whole number or a string"
	}
	switch t.Kind() {
	case reflect.Pointer:
		return DescribeType(t.Elem())
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Int32, reflect.Int64:
		return "a whole number"
	case reflect.Slice:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "a mapping"
	default:
		return "a number"
	}
}

// DescribeJSON names a kind of value as YAML and JSON users know it.
func DescribeJSON(kind jsontext.Kind) string {
	switch kind {
	case '{':
		return "a mapping"
	case '[':
		return "a list"
	case '"':
		return "a string"
	case '0':
		return "a number"
	default:
		return "a boolean"
	}
}
