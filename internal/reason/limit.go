package reason

import "fmt"

// OverLimit is a field that has more of some things than berth takes.
func OverLimit(field string, count int, things string, limit int) Invalid {
	return Invalid{Field: field, Fault: fmt.Sprintf("has %d %s, and the limit is %d", count, things, limit)}
}
