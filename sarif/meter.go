package sarif

import (
	"compress/flate"
	"encoding/json"
)

// meter estimates the compressed size of a series of values.
type meter struct {
	compressor *flate.Writer
	size       int
}

func newMeter() *meter {
	m := &meter{}
	m.compressor, _ = flate.NewWriter(m, flate.BestSpeed) // It fails only for an unknown level.
	return m
}

// Write counts what the compressor puts out.
func (m *meter) Write(p []byte) (int, error) {
	m.size += len(p)
	return len(p), nil
}

// add returns the size so far, which lags by one block of the compressor.
func (m *meter) add(v any) int {
	encoder := json.NewEncoder(m.compressor)
	encoder.SetIndent("        ", "  ")
	_ = encoder.Encode(v) // A value that does not encode fails the real write.
	return m.size
}
