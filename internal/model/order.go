package model

// TrueFirst orders two truths, for a comparison by several keys.
func TrueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}
