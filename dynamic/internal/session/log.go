package session

import (
	"context"
	"log/slog"
)

// maskingHandler passes each text of a log line through a mask.
type maskingHandler struct {
	slog.Handler
	mask func(string) string
}

func (h maskingHandler) Handle(ctx context.Context, record slog.Record) error {
	masked := slog.NewRecord(record.Time, record.Level, h.mask(record.Message), record.PC)
	for attr := range record.Attrs {
		masked.AddAttrs(slog.String(attr.Key, h.mask(attr.Value.String())))
	}
	return h.Handler.Handle(ctx, masked)
}

func (h maskingHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return maskingHandler{h.Handler.WithAttrs(attrs), h.mask}
}
