package trace

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"berth.dev/berth/api/v1alpha1"
	"berth.dev/berth/internal/model"
	"berth.dev/berth/internal/quantity"
	"berth.dev/berth/internal/text"
)

const (
	year = 365 * 24 * time.Hour
	// MaxLength is the longest that a job runs or waits by its own word.
	MaxLength = 10 * year
	// maxTime leaves room for Unix seconds, and none for milliseconds.
	maxTime = 200 * year
)

// A cell is a value in its sheet. Where it cannot be read, the sheet notes why, and the result means nothing.
type cell struct {
	sheet          *sheet
	line, position int
	text           string
}

func (c cell) require(holds bool, format string, args ...any) {
	if !holds {
		c.sheet.fail(c.line, "%s: %s %s", text.Printable(c.sheet.header.cells[c.position]), text.Quote(c.text), fmt.Sprintf(format, args...))
	}
}

func (c cell) whole(least, most int) int {
	n, is := c.number()
	c.require(is && n == math.Trunc(n) && n >= float64(least) && n <= float64(most), "is not a whole number from %d to %d", least, most)
	return int(n)
}

var clockLength = regexp.MustCompile(`^(?:(\d+)-)?(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)$`)

// length reads a length of time.
func (c cell) length() time.Duration {
	seconds, is := c.seconds()
	c.require(is && seconds >= 0, "is not a length of time such as 600 (seconds), 1h30m or 1:30:00")
	c.require(seconds <= MaxLength.Seconds(), "is over the limit of %d years", MaxLength/year)
	return duration(seconds)
}

func (c cell) seconds() (float64, bool) {
	if n, is := c.number(); is {
		return n, true
	}
	d, err := v1alpha1.ParseDuration(clockLength.ReplaceAllString(c.text, "0${1}d${2}h${3}m${4}s"))
	return d.Seconds(), err == nil
}

func duration(seconds float64) time.Duration {
	return time.Duration(math.Round(seconds*1e3)) * time.Millisecond
}

// time reads a date, or a length of time since some start, and returns how long after 1970 or that start it is.
func (c cell) time() time.Duration {
	seconds, isOffset := c.seconds()
	if !isOffset {
		seconds = float64(c.date().UnixMilli()) / 1e3
	}
	c.require(seconds >= 0 && seconds <= maxTime.Seconds(), "is not from 0 to %.0f seconds, or a date from 1970 to 2169", maxTime.Seconds())
	s := c.sheet
	if s.firstTime.text == "" {
		s.firstTime, s.hasDates = c, !isOffset
	}
	if s.hasDates == isOffset {
		c.require(false, "cannot be compared with %s on line %d: only one is a date", text.Quote(s.firstTime.text), s.firstTime.line)
	}
	return duration(seconds)
}

// amount reads a number of units, of which each counts for so many of the result.
func (c cell) amount(unit float64) int64 {
	n, is := c.number()
	c.require(is, "is not a number")
	return c.inRange(n * unit)
}

// quantity is amount, but also reads Kubernetes' suffixes.
func (c cell) quantity(unit float64) int64 {
	n, is := c.number()
	if !is {
		q, err := quantity.Parse(c.text)
		n, is = q.AsApproximateFloat64(), err == nil
	}
	c.require(is, "is not a quantity, such as 2, 500m or 16Gi")
	return c.inRange(n * unit)
}

// memory reads a number of bytes.
func (c cell) memory() int64 {
	bytes := c.quantity(1)
	c.require(bytes == 0 || bytes >= 1<<20, "is in bytes; give a unit, as in 16Gi")
	return bytes
}

func (c cell) inRange(n float64) int64 {
	c.require(n >= 0 && n < model.MaxAmount, "is out of range")
	return int64(math.Round(n))
}

func (c cell) labelKey() string {
	c.require(len(validation.IsQualifiedName(c.text)) == 0, "is not a label's key")
	return c.text
}

func (c cell) labels() labels.Set {
	set, err := labels.ConvertSelectorToLabelsMap(c.text)
	c.require(err == nil, "is not a list of labels, such as team=vision,user=ada")
	return set
}

// models reads those that are separated by |, each once.
func (c cell) models() (models []string) {
	for choice := range strings.SplitSeq(c.text, "|") {
		models = append(models, cell{c.sheet, c.line, c.position, strings.TrimSpace(choice)}.model())
	}
	slices.Sort(models)
	return slices.Compact(models)
}

func (c cell) model() string {
	name := c.hyphenated()
	c.require(len(validation.IsValidLabelValue(name)) == 0, "is not a name of at most 63 ASCII letters and digits, with spaces, -, . or _ between them")
	return name
}

func (c cell) queue() string {
	name := folded(c.hyphenated())
	c.require(len(name) <= validation.DNS1123SubdomainMaxLength, "is over the limit of %d bytes", validation.DNS1123SubdomainMaxLength)
	return name
}

// folded makes one of the ways in which people type a name. None in Kubernetes ends in a full stop.
func folded(name string) string { return strings.ToLower(strings.TrimRight(name, ".")) }

// hyphenated writes a name of several words as Kubernetes would have it.
func (c cell) hyphenated() string { return strings.Join(strings.Fields(c.name()), "-") }

// name makes one of the ways in which systems encode the same letters, so that rows with one name stay together.
func (c cell) name() string { return norm.NFKC.String(c.text) }

func (c cell) truth() bool {
	if n, isNumber := c.number(); isNumber && (n == 0 || n == 1) {
		return n == 1
	}
	word := strings.ToLower(c.text)
	is := slices.Contains([]string{"true", "yes", "y"}, word)
	c.require(is || slices.Contains([]string{"false", "no", "n"}, word), "is not true or false, yes or no, or 1 or 0")
	return is
}

// number reports false for what is not written as one.
func (c cell) number() (float64, bool) {
	if n, err := strconv.Atoi(c.text); err == nil {
		return float64(n), true
	}
	withPoint, isPoint := decimalPoint.read(c.text)
	withComma, isComma := decimalComma.read(c.text)
	if isPoint && isComma && withPoint != withComma {
		isPoint, isComma = c.settleDecimalMark()
	}
	if isComma {
		return withComma, true
	}
	return withPoint, isPoint
}
