package dialect

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"berth.dev/berth/internal/quantity"
	"berth.dev/berth/internal/text"
)

// asPeersDo matches names without regard to case, as the schedulers do that wrote or read the text.
var asPeersDo = json.JoinOptions(jsonv1.DefaultOptionsV1(), json.WithUnmarshalers(quantity.Unmarshaler(quantity.Parse)))

// Decode reads JSON that no API server has checked, and words a value of the wrong type without Go's terms.
func Decode(document []byte, into any) error {
	err := json.Unmarshal(document, into, asPeersDo)
	wrong, isWrong := errors.AsType[*jsonv1.UnmarshalTypeError](err)
	if !isWrong {
		return err
	}
	err = fmt.Errorf("want %s, found %s", text.DescribeType(wrong.Type), wrong.Value)
	if wrong.Field != "" {
		return fmt.Errorf("%s: %w", wrong.Field, err)
	}
	return err
}
