package shell

import "testing"

func TestHereDocumentAfter(t *testing.T) {
	for start, want := range map[string]HereDocument{
		"cd /srv\ncat > a << 'END'\none\n": {"cat > a ", "END", true},
		"cat <<-END > a\n":                 {"cat ", "END", false},
		"cat <<A\none\nA\ncat <<\\B\n":     {"cat ", "B", true},
		"cat <<END\none\nEND\nls ":         {},
		"cat <<END > ":                     {},
		"cat <<<END\n":                     {},
		"echo \"cat <<'END'\n":             {},
	} {
		if got, isOpen := HereDocumentAfter(start); got != want || isOpen != (want.End != "") {
			t.Errorf("%q: got %+v, %t", start, got, isOpen)
		}
	}
}
