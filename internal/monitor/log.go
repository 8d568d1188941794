package monitor

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
)

// Log says where and how a process logs.
type Log struct {
	// Out must keep concurrent writes apart, as a file does.
	Out     io.Writer
	Format  Format
	Verbose bool
}

// Format is the value of --log-format.
type Format string

// The formats.
const (
	Text Format = "text"
	JSON Format = "json"
)

func (f *Format) String() string { return string(*f) }

// Type names the value in a command's help.
func (*Format) Type() string { return "format" }

// Set refuses a format that there is not.
func (f *Format) Set(text string) error {
	if *f = Format(text); *f != Text && *f != JSON {
		return errors.New("the formats are text and json")
	}
	return nil
}

// Logger is for all but decisions.
func (l Log) Logger() *slog.Logger { return slog.New(l.handler(l.Out)) }

func (l Log) handler(out io.Writer) slog.Handler {
	options := &slog.HandlerOptions{Level: slog.LevelInfo}
	if l.Verbose {
		options.Level = slog.LevelDebug
	}
	if l.Format == JSON {
		options.ReplaceAttr = asInText
		return slog.NewJSONHandler(out, options)
	}
	return slog.NewTextHandler(out, options)
}

// asInText keeps names, reasons and durations from being spelt out as Go holds them.
func asInText(_ []string, a slog.Attr) slog.Attr {
	if kind := a.Value.Kind(); kind == slog.KindAny || kind == slog.KindDuration {
		if value, is := a.Value.Any().(fmt.Stringer); is {
			return slog.String(a.Key, fmt.Sprint(value))
		}
	}
	return a
}
