package text

import "fmt"

// Span writes a length of time in one unit, so that a column of them is easy to compare.
func Span(seconds float64) string {
	const minute, hour, day = 60, 3600, 86400
	switch {
	case seconds < minute:
		return fmt.Sprintf("%.0fs", seconds)
	case seconds < hour:
		return fmt.Sprintf("%.1fm", seconds/minute)
	case seconds < 10*day:
		return fmt.Sprintf("%.1fh", seconds/hour)
	default:
		return fmt.Sprintf("%.1fd", seconds/day)
	}
}
