package contained

import (
	"context"
	"log/slog"
	"slices"
)

// forwarder is a handler that sends the run's log out of the container.
type forwarder struct {
	send       func(message)
	attributes []slog.Attr
}

func (f forwarder) Enabled(context.Context, slog.Level) bool { return true }

func (f forwarder) WithGroup(string) slog.Handler { return f }

func (f forwarder) WithAttrs(more []slog.Attr) slog.Handler {
	f.attributes = slices.Concat(f.attributes, more)
	return f
}

func (f forwarder) Handle(_ context.Context, record slog.Record) error {
	line := &logLine{Text: record.Message}
	for _, a := range slices.AppendSeq(slices.Clone(f.attributes), record.Attrs) {
		line.Attributes = append(line.Attributes, [2]string{a.Key, a.Value.Resolve().String()})
	}
	f.send(message{Log: line})
	return nil
}

func (l logLine) writeTo(log *slog.Logger) {
	var attributes []any
	for _, pair := range l.Attributes {
		attributes = append(attributes, slog.String(pair[0], pair[1]))
	}
	log.Debug(l.Text, attributes...)
}
