package text

import (
	"math"
	"strconv"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Amount writes a quantity for people: 126.4 and not 126400m, and a share of memory in a unit and not in bytes.
func Amount(quantity resource.Quantity) string {
	value, unit := quantity.AsApproximateFloat64(), ""
	if quantity.Format == resource.BinarySI || value >= 1e6 {
		if exact := quantity.String(); len(exact) <= len("1000Gi") {
			return exact
		}
		for _, larger := range []string{"Ki", "Mi", "Gi", "Ti", "Pi"} {
			if value >= 1024 {
				value, unit = value/1024, larger
			}
		}
		value = math.Round(value*10) / 10
	}
	return strconv.FormatFloat(math.Round(value*1000)/1000, 'f', -1, 64) + unit
}
