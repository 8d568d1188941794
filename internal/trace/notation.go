package trace

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A notation is what the cells of a column that can be read only one way say about those that can be read in two.
type notation struct{ point, comma, monthFirst, dayFirst bool }

func (c cell) notation() notation {
	n, known := c.sheet.notations[c.position]
	if known {
		return n
	}
	for _, row := range c.sheet.rows {
		written := row.at(c.position)
		_, point := decimalPoint.read(written)
		_, comma := decimalComma.read(written)
		n.point, n.comma = n.point || (point && !comma), n.comma || (comma && !point)
		if slashedDate.MatchString(written) {
			_, month := monthFirst.read(written)
			_, day := dayFirst.read(written)
			n.monthFirst, n.dayFirst = n.monthFirst || (month && !day), n.dayFirst || (day && !month)
		}
	}
	c.sheet.notations[c.position] = n
	return n
}

// A numberStyle is a decimal mark, with the marks that may then group the thousands.
type numberStyle struct {
	pattern *regexp.Regexp
	plain   *strings.Replacer
}

var (
	decimalPoint = newNumberStyle(".", ",")
	decimalComma = newNumberStyle(",", ".")
)

func newNumberStyle(mark, other string) numberStyle {
	grouping, plain := other+"'’ \u00a0\u202f", []string{mark, "."}
	for _, r := range grouping {
		plain = append(plain, string(r), "")
	}
	return numberStyle{
		regexp.MustCompile(`^[-+]?(\d*|[1-9]\d{0,2}([` + grouping + `]\d{3})+)([` + mark + `]\d*)?([eE][-+]?\d+)?$`),
		strings.NewReplacer(plain...),
	}
}

func (s numberStyle) read(written string) (float64, bool) {
	if !s.pattern.MatchString(written) {
		return 0, false
	}
	n, err := strconv.ParseFloat(s.plain.Replace(written), 64)
	return n, err == nil
}

// settleDecimalMark decides how to read the likes of 1.234 and 1,234.
func (c cell) settleDecimalMark() (point, comma bool) {
	n := c.notation()
	if n.point != n.comma {
		return n.point, n.comma
	}
	c.require(c.sheet.separator == ',' && !n.comma && !strings.Contains(c.text, ","),
		"may have a decimal mark or a thousands separator; save it with no separator, or with other than three decimals")
	return true, false
}

// A dateStyle is the layouts of one order of day, month and year. Dates with no zone are in UTC.
type dateStyle []string

var (
	unambiguous = newDateStyle("2006-1-2", "2006/1/2", "2.1.2006", "2.1.06", "2 Jan 2006", "2-Jan-2006", "2-Jan-06", "Jan 2, 2006", "2 January 2006", "January 2, 2006")
	monthFirst  = newDateStyle("1/2/2006", "1/2/06")
	dayFirst    = newDateStyle("2/1/2006", "2/1/06")
)

func newDateStyle(days ...string) (layouts dateStyle) {
	for _, day := range days {
		for _, clock := range []string{" 15:04:05", "T15:04:05Z07:00", "T15:04:05", " 15:04", "T15:04", " 15:04:05Z07:00", " 15:04:05 -0700", " 15:04:05 UTC", " 3:04:05 PM", " 3:04 PM", ""} {
			layouts = append(layouts, day+clock)
		}
	}
	return layouts
}

func (s dateStyle) read(written string) (time.Time, bool) {
	for _, layout := range s {
		if t, err := time.Parse(layout, written); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

func (c cell) date() time.Time {
	if !slashedDate.MatchString(c.text) {
		t, is := unambiguous.read(c.text)
		c.require(is, "is not a time such as 600 (seconds), 1h30m or 2030-01-31 09:00:00")
		return t
	}
	byMonth, isByMonth := monthFirst.read(c.text)
	byDay, isByDay := dayFirst.read(c.text)
	n := c.notation()
	c.require(isByMonth || isByDay, "is not a date")
	c.require(byMonth.Equal(byDay) || n.monthFirst != n.dayFirst, "is in a column that may have the day or the month first; write dates as 2030-01-31")
	if n.dayFirst {
		return byDay
	}
	return byMonth
}

var slashedDate = regexp.MustCompile(`^\d\d?/`)
