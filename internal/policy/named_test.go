package policy

import (
	"encoding/json"
	"testing"
)

func TestAPinFitsWhereItQuotesANamedFile(t *testing.T) {
	pin := NewPin(json.RawMessage(`"Queries /decoy/a.db"`), Place{Workspace: "/decoy"}, "WORKSPACE")
	at := Place{Named: []Named{{Path: "/u/data/a.db"}}}
	if !pin.fits(json.RawMessage(`"Queries /u/data/a.db"`), at) || pin.fits(json.RawMessage(`"Queries /u/a.db"`), at) {
		t.Error("only the named file should fit")
	}
}
