package launch

import (
	"context"
	"strings"
	"testing"
	"time"
)

func TestABuildNamesItsLimit(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour+30*time.Minute+30*time.Second)
	defer cancel()
	if got := buildStatus(ctx, "/p/notes"); !strings.Contains(got, "--timeout ends it in 1h30m") {
		t.Error(got)
	}
}
