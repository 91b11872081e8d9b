package limit

import "testing"

func TestOnlyADivisorShrinksALimit(t *testing.T) {
	t.Cleanup(func() { divisor = "" })
	for given, want := range map[string]string{"": "2 GiB", "0": "2 GiB", "16": "128 MiB"} {
		divisor = given
		if got := Of(2 << 30).String(); got != want {
			t.Errorf("with the divisor %q: got %s, want %s", given, got, want)
		}
	}
}
