package config

import (
	"fmt"
	"time"
)

// Duration is a positive length of time, written as a flag takes it.
type Duration time.Duration

// UnmarshalText reads a text such as 90s or 2m.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil || parsed <= 0 {
		return fmt.Errorf("%q is not a duration such as 90s or 2m", text)
	}
	*d = Duration(parsed)
	return nil
}

// MarshalText writes what UnmarshalText reads.
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }
