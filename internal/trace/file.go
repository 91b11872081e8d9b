package trace

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

// Save writes the trace as JSON, in a file that only its owner can read, since it holds
// every value that the server was given. The form is a debugging aid, and may change in
// any release.
func (t *Trace) Save(name string) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := file.Chmod(0o600); err != nil { // The file may have been there before.
		return errors.Join(err, file.Close())
	}
	encoder := json.NewEncoder(file)
	encoder.SetEscapeHTML(false) // The judge searches replies as they were sent.
	return errors.Join(encoder.Encode(t), file.Close())
}

// Load reads a file that Save wrote.
func Load(name string) (*Trace, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	t, err := Decode(bufio.NewReader(file))
	if err != nil {
		return nil, fmt.Errorf("%s is not a trace that this version of mcpscan saved: %w", name, err)
	}
	return t, nil
}

// Decode reads the JSON that Save writes.
func Decode(r io.Reader) (*Trace, error) {
	var t Trace
	decoder := json.NewDecoder(r)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&t); err != nil {
		return nil, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("there is more after its end")
	}
	if t.Engine == "" {
		return nil, errors.New("it names no engine")
	}
	for _, run := range t.Runs {
		if run == nil || slices.Contains(run.Calls, nil) {
			return nil, errors.New("a run or a call is null")
		}
	}
	return &t, nil
}
