package dialect

import (
	"encoding/json"
	"errors"
	"fmt"

	"berth.dev/berth/internal/text"
)

// Decode reads JSON that no API server has checked, and words a value of the wrong type without Go's terms.
func Decode(document []byte, into any) error {
	err := json.Unmarshal(document, into)
	wrong, isWrong := errors.AsType[*json.UnmarshalTypeError](err)
	if !isWrong {
		return err
	}
	err = fmt.Errorf("want %s, found %s", text.DescribeType(wrong.Type), wrong.Value)
	if wrong.Field != "" {
		return fmt.Errorf("%s: %w", wrong.Field, err)
	}
	return err
}
