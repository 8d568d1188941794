// Package trace reads lists of jobs and of nodes from CSV files, as programs and spreadsheets save them.
package trace

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"berth.dev/berth/internal/text"
	"berth.dev/berth/internal/userfile"
)

const (
	maxFileMiB   = 256
	maxTitleRows = 20 // above the header
	separators   = ",;\t|"
)

var totals = regexp.MustCompile(`(?i)^((grand |sub)?totals?|sum):?$`)

// A format is the columns that a file may have, and how each fills in a row.
type format[Row any] struct {
	columns []column[Row]
	// needs lists the columns that a file must have, unless it has all that may stand instead of one.
	needs   []string
	instead map[string][]string
	maxRows int
	// mending says how to get a file whose cells can be told apart, if a program writes it.
	mending string
}

// A column goes by its first name. Empty cells are not read.
type column[Row any] struct {
	names []string
	read  func(*Row, cell)
}

// A sheet is a file's header and the rows below it. It keeps the first fault that is found.
type sheet struct {
	file      string
	separator rune
	header    record
	rows      []record
	// positions holds those of the format's columns that the file has, by their first name.
	positions map[string]int
	// unread names the others.
	unread []string

	notations map[int]notation // by position
	// firstTime is the cell that settled whether times are dates.
	firstTime cell
	hasDates  bool
	fault     error
}

type record struct {
	line  int
	cells []string
}

func (r record) at(position int) string {
	if position < len(r.cells) {
		return r.cells[position]
	}
	return ""
}

// read calls use with each row of a file, until a fault is found.
func (f *format[Row]) read(path string, use func(Row, place)) (*sheet, error) {
	content, err := userfile.ReadFile(path, maxFileMiB)
	if err != nil {
		return nil, err
	}
	return f.parse(path, content, use)
}

func (f *format[Row]) parse(path, content string, use func(Row, place)) (*sheet, error) {
	s := &sheet{file: text.Printable(path), notations: map[int]notation{}}
	if reader := f.findHeader(s, strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(content)); s.fault == nil {
		s.readRows(reader, f.maxRows, f.mending)
	}
	for i := 0; i < len(s.rows) && s.fault == nil; i++ {
		var row Row
		at := place{s, s.rows[i]}
		for _, column := range f.columns {
			if c := at.cell(column.names[0]); c.text != "" {
				column.read(&row, c)
			}
		}
		at.require(!totals.MatchString(at.cell("name").text), "name", "this looks like a row of totals; remove it")
		use(row, at)
	}
	return s, s.fault
}

// findHeader takes the row and the separator that give the most known columns. It returns a reader of what follows.
func (f *format[Row]) findHeader(s *sheet, content string) (rest *csv.Reader) {
	most, above := 0, 0
	for _, separator := range separators {
		reader := newReader(content, separator)
		for i := range maxTitleRows + 1 {
			row, _ := nextRecord(reader) // a title need not be CSV
			known := 0
			for _, title := range row.cells {
				if f.nameOf(title) != "" {
					known++
				}
			}
			if known > most {
				most, above, s.separator, s.header = known, i, separator, row
			}
		}
	}
	if f.readHeader(s); s.fault != nil {
		return nil
	}
	rest = newReader(content, s.separator)
	for range above + 1 {
		_, _ = nextRecord(rest)
	}
	return rest
}

func (f *format[Row]) readHeader(s *sheet) {
	s.positions = map[string]int{}
	for position, title := range s.header.cells {
		name := f.nameOf(title)
		switch earlier, taken := s.positions[name]; {
		case taken:
			s.fail(s.header.line, "the columns %s and %s both give %s", text.Quote(s.header.cells[earlier]), text.Quote(title), name)
		case name != "":
			s.positions[name] = position
		case title != "":
			s.unread = append(s.unread, title)
		}
	}
	lacks := func(name string) bool { return !s.has(name) }
	missing := slices.DeleteFunc(slices.Clone(f.needs), func(name string) bool {
		return s.has(name) || (f.instead[name] != nil && !slices.ContainsFunc(f.instead[name], lacks))
	})
	switch {
	case len(s.positions) == 0:
		s.fail(1, "there is no header row; %s", cmp.Or(f.mending, "the first row must name the columns, as in "+strings.Join(f.needs, ",")))
	case len(missing) > 0:
		s.fail(s.header.line, "the header row has no column named %s; it has %s",
			strings.Join(missing, " or "), text.Printable(text.Shorten(strings.Join(s.header.cells, ", "))))
	}
}

// nameOf returns the column that a title stands for, whatever its letter case and punctuation, or nothing.
func (f *format[Row]) nameOf(title string) string {
	for _, column := range f.columns {
		if slices.ContainsFunc(column.names, func(name string) bool { return bare(name) == bare(title) }) {
			return column.names[0]
		}
	}
	return ""
}

func bare(title string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text.Shorten(title))
}

func newReader(content string, separator rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(content))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	return reader
}

// nextRecord returns the next row that is not blank, without the empty cells at its end.
func nextRecord(reader *csv.Reader) (record, error) {
	for {
		cells, err := reader.Read()
		if err != nil {
			return record{}, err
		}
		filled := 0
		for i := range cells {
			if cells[i] = strings.TrimSpace(cells[i]); cells[i] != "" {
				filled = i + 1
			}
		}
		if filled > 0 {
			line, _ := reader.FieldPos(0)
			return record{line, cells[:filled]}, nil
		}
	}
}

func (s *sheet) readRows(reader *csv.Reader, maxRows int, mending string) {
	for s.fault == nil {
		row, err := nextRecord(reader)
		switch parse, malformed := errors.AsType[*csv.ParseError](err); {
		case malformed:
			s.fail(parse.StartLine, "%v", parse.Err)
		case errors.Is(err, io.EOF) && len(s.rows) == 0:
			s.fail(s.header.line, "there are no rows below the header")
		case err != nil:
			return
		case len(row.cells) > len(s.header.cells):
			s.fail(row.line, "the row has %d cells, and the header %d; %s", len(row.cells), len(s.header.cells),
				cmp.Or(mending, fmt.Sprintf("put quotes around a value that holds %q", s.separator)))
		case len(s.rows) == maxRows:
			s.fail(row.line, "the file is over the limit of %d rows", maxRows)
		case !slices.Equal(row.cells, s.header.cells): // as where two files were joined
			s.rows = append(s.rows, row)
		}
	}
}

func (s *sheet) has(name string) bool {
	_, has := s.positions[name]
	return has
}

func (s *sheet) fail(line int, format string, args ...any) {
	if s.fault == nil {
		s.fault = fmt.Errorf("%s:%d: %s", s.file, line, fmt.Sprintf(format, args...))
	}
}

// A place is a row in its sheet.
type place struct {
	sheet *sheet
	record
}

// cell returns the row's cell in a column, which is empty if the file has no such column.
func (p place) cell(name string) cell {
	if position, has := p.sheet.positions[name]; has {
		return cell{p.sheet, p.line, position, p.at(position)}
	}
	return cell{}
}

// require notes a fault in one of the row's columns, unless a condition holds.
func (p place) require(holds bool, name, format string, args ...any) {
	if holds {
		return
	}
	if position, has := p.sheet.positions[name]; has {
		name = text.Printable(p.sheet.header.cells[position])
	}
	p.sheet.fail(p.line, "%s: %s", name, fmt.Sprintf(format, args...))
}

// requireFilled concerns only the columns that the file has.
func (p place) requireFilled(names ...string) {
	for _, name := range names {
		p.require(!p.sheet.has(name) || p.cell(name).text != "", name, "the cell is empty")
	}
}
