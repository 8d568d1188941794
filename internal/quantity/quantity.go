// Package quantity reads Kubernetes' quantities from text that no one has checked. A long number or exponent, which not
// even a CRD can refuse, would take minutes to parse or to compare.
package quantity

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/api/resource"

	"berth.dev/berth/internal/text"
)

const (
	maxLength   = 64
	maxExponent = 30
	largest     = 1e30
)

// Parse refuses an extreme quantity. It is for input whose author can be told.
func Parse(written string) (resource.Quantity, error) {
	if isExtreme(written) {
		return resource.Quantity{}, fmt.Errorf("%s is out of range for a quantity", text.Quote(written))
	}
	q, err := resource.ParseQuantity(written)
	if err != nil {
		return q, fmt.Errorf("%s is not a quantity, such as 2, 500m or 16Gi", text.Quote(written))
	}
	return q, nil
}

// Clamp rounds an extreme quantity into range. It is for objects that are stored, and must go on counting.
func Clamp(written string) (resource.Quantity, error) {
	if !isExtreme(written) {
		return Parse(written)
	}
	number := strings.TrimRightFunc(written, unicode.IsLetter)
	if value, err := strconv.ParseFloat(number, 64); !errors.Is(err, strconv.ErrSyntax) {
		written = strconv.FormatFloat(min(max(value, -largest), largest), 'f', 9, 64) + written[len(number):]
	}
	return Parse(written)
}

func isExtreme(written string) bool {
	if len(written) > maxLength {
		return true
	}
	at := strings.LastIndexAny(written, "eE")
	exponent, _ := strconv.Atoi(written[at+1:]) // 0 for a suffix such as Ei, and clamped on overflow
	return at >= 0 && (exponent > maxExponent || exponent < -maxExponent)
}

// Unmarshaler has a JSON decoder read every quantity with a function such as Parse.
func Unmarshaler(parse func(string) (resource.Quantity, error)) *json.Unmarshalers {
	return json.UnmarshalFromFunc(func(in *jsontext.Decoder, q *resource.Quantity) error {
		token, err := in.ReadToken()
		if err != nil || token.Kind() == 'n' {
			return err
		}
		if kind := token.Kind(); kind != '"' && kind != '0' {
			return fmt.Errorf("want a quantity, not %s", text.DescribeJSON(kind))
		}
		*q, err = parse(strings.TrimSpace(token.String()))
		return err
	})
}
