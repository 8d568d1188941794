package text

import (
	"fmt"
	"io"
	"strings"

	"k8s.io/cli-runtime/pkg/printers"
)

// A Table is a header and its rows.
type Table [][]string

// WriteTables writes the tables that have rows, each followed by a blank line.
func WriteTables(out io.Writer, tables ...Table) error {
	for _, t := range tables {
		if len(t) == 1 {
			continue
		}
		w := printers.GetNewTabWriter(out)
		for _, row := range t {
			for i, cell := range row {
				row[i] = Printable(cell)
			}
			_, _ = fmt.Fprintln(w, strings.Join(row, "\t")) // an error stays in the writer until it is flushed
		}
		_, _ = fmt.Fprintln(w)
		if err := w.Flush(); err != nil {
			return err
		}
	}
	return nil
}
