package target

import (
	"bytes"
	"encoding/gob"
)

// exported is a Target without its methods, of which gob takes the exported fields.
type exported Target

// encoded is all that a run needs of a target that can be run.
type encoded struct {
	Exported                 exported
	Install, Build, Withheld string
	Temporary                bool
}

// MarshalBinary writes a target for another process of this version to run.
func (t *Target) MarshalBinary() ([]byte, error) {
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(encoded{exported(*t), t.install, t.build, t.withheld, t.temporary})
	return data.Bytes(), err
}

// UnmarshalBinary reads what MarshalBinary wrote.
func (t *Target) UnmarshalBinary(data []byte) error {
	var e encoded
	err := gob.NewDecoder(bytes.NewReader(data)).Decode(&e)
	*t = Target(e.Exported)
	t.install, t.build, t.withheld, t.temporary = e.Install, e.Build, e.Withheld, e.Temporary
	return err
}
