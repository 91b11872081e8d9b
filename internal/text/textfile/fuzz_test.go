package textfile

import (
	"encoding/json"
	"reflect"
	"testing"
)

// Whatever is plain JSON means the same behind a comment and a byte order mark.
func FuzzJSON(f *testing.F) {
	f.Add([]byte(`{"a":[1,"//\"",null]}`))
	f.Add([]byte("/* [ */ [1,] // end"))
	f.Add([]byte("\xff\xfe{\x00}\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var got, want any
		_ = JSON(data, new(any))
		if json.Unmarshal(data, &want) != nil || tooDeep(data) {
			return
		}
		if err := JSON(append([]byte("\ufeff// note\n"), data...), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, want %v: %v", got, want, err)
		}
	})
}
