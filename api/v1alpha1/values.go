package v1alpha1

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
)

// Duration is a length of time, such as 90s, 1h30m or 2d. A bare number is seconds.
type Duration = intstr.IntOrString

// ParseDuration reads a Duration, or the same in a label or an annotation.
func ParseDuration(text string) (time.Duration, error) {
	withUnit := strings.ToLower(strings.TrimSpace(text))
	if _, err := strconv.ParseFloat(withUnit, 64); err == nil {
		withUnit += "s"
	}
	if days, rest, has := strings.Cut(withUnit, "d"); has && strings.Trim(days, "0123456789.") == "" {
		if count, err := strconv.ParseFloat(days, 64); err == nil {
			withUnit = strconv.FormatFloat(24*count, 'f', -1, 64) + "h" + rest
		}
	}
	d, err := time.ParseDuration(withUnit)
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%.64q is not a length of time such as 90s, 10m, 1h30m, or bare seconds such as 600", text)
	}
	return d, nil
}
