package golang

import "testing"

func TestEveryRoleHasAModel(t *testing.T) {
	for name, function := range libraryFunctions {
		args := []value{unknown, unknown, unknown, unknown}
		if (&frame{run: &run{}}).model(function, name, args) == nil {
			t.Errorf("%s has no model", name)
		}
	}
}
