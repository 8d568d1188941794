package cli

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"strings"
)

// output is the value of -o.
type output string

const (
	tableOutput output = "table"
	jsonOutput  output = "json"
)

func (o *output) String() string { return string(*o) }
func (*output) Type() string     { return "format" }

func (o *output) Set(text string) error {
	if *o = output(strings.ToLower(text)); *o != tableOutput && *o != jsonOutput {
		return errors.New("the formats are table and json")
	}
	return nil
}

type report interface{ WriteTable(io.Writer) error }

func (o *output) write(out io.Writer, r report) error {
	if *o == jsonOutput {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(r)
	}
	buffered := bufio.NewWriter(out)
	return errors.Join(r.WriteTable(buffered), buffered.Flush())
}
