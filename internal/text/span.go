package text

import (
	"fmt"
	"math"
)

// Span writes a length of time in one unit, so that a column of them is easy to compare.
func Span(seconds float64) string { return Spans(seconds)[0] }

// Spans writes lengths of time that are to be compared in the same unit, which is the one that suits the longest.
func Spans(seconds ...float64) []string {
	const minute, hour, day = 60, 3600, 86400
	var longest float64
	for _, s := range seconds {
		longest = max(longest, s)
	}
	size, unit, decimals := 1.0, "s", 0
	switch {
	case longest >= 10*day:
		size, unit, decimals = day, "d", 1
	case longest >= hour:
		size, unit, decimals = hour, "h", 1
	case longest >= minute:
		size, unit, decimals = minute, "m", 1
	}
	spans := make([]string, len(seconds))
	for i, s := range seconds {
		shown := decimals
		if s >= 1 && s < size/10 { // it must not read as none
			shown = int(math.Ceil(-math.Log10(s / size)))
		}
		spans[i] = fmt.Sprintf("%.*f%s", shown, s/size, unit)
	}
	return spans
}
