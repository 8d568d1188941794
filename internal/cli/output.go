package cli

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"berth.dev/berth/internal/text"
	"berth.dev/berth/internal/userfile"
)

// output is the value of -o.
type output string

const (
	tableOutput output = "table"
	jsonOutput  output = "json"
	yamlOutput  output = "yaml"
)

// addFlag adds -o, which gives a table by default.
func (o *output) addFlag(cmd *cobra.Command, what string) {
	*o = tableOutput
	cmd.Flags().VarP(o, "output", "o", what+": table, json or yaml")
	formats := []string{string(tableOutput), string(jsonOutput), string(yamlOutput)}
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp)))
}

func (o *output) String() string { return string(*o) }
func (*output) Type() string     { return "format" }

func (o *output) Set(name string) error {
	if *o = output(strings.ToLower(name)); *o != tableOutput && *o != jsonOutput && *o != yamlOutput {
		return errors.New("the formats are table, json and yaml")
	}
	return nil
}

type report interface{ WriteTable(io.Writer) error }

func (o *output) write(out io.Writer, r report) error {
	switch *o {
	case jsonOutput:
		document, err := json.MarshalIndent(r, "", "  ")
		if err == nil {
			_, err = out.Write(append(text.Escaped(document), '\n'))
		}
		return err
	case yamlOutput:
		return writeYAML(out, r)
	default:
		buffered := bufio.NewWriter(out)
		return errors.Join(r.WriteTable(buffered), buffered.Flush())
	}
}

// writeYAML converts a long list a part at a time, since the library takes many times the memory of its input.
func writeYAML(out io.Writer, r report) error {
	const partLength = 1000
	var fields map[string]json.RawMessage
	document, err := json.Marshal(r)
	if err == nil {
		err = json.Unmarshal(document, &fields)
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		var items []json.RawMessage
		if json.Unmarshal(fields[name], &items) != nil || len(items) == 0 {
			err = cmp.Or(err, convertToYAML(out, map[string]json.RawMessage{name: fields[name]}))
			continue
		}
		_, _ = fmt.Fprintf(out, "%s:\n", name) // a fault shows at the next write
		for part := range slices.Chunk(items, partLength) {
			err = cmp.Or(err, convertToYAML(out, part))
		}
	}
	return err
}

func convertToYAML(out io.Writer, value any) error {
	document, err := json.Marshal(value)
	if err == nil {
		document, err = yaml.JSONToYAML(text.Escaped(document)) // YAML's parser refuses raw control characters
	}
	if err == nil {
		_, err = out.Write(text.Escaped(document))
	}
	return err
}

// checkOutput refuses the file that a flag names, if it names one, that cannot be written or is among those in use.
// Standard output and error may be files too.
func checkOutput(flag, path string, used []string) error {
	if path == "" {
		return nil
	}
	if err := userfile.CheckOutput(path, append(used, os.Stdout.Name(), os.Stderr.Name())...); err != nil {
		return fmt.Errorf("--%s: %w", flag, err)
	}
	return nil
}

// printable is for an error that may quote the server.
func printable(err error) error { return errors.New(text.Printable(err.Error())) }
