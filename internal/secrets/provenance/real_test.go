package provenance

import (
	"math/rand/v2"
	"os"
	"testing"
)

// realText returns the tool definitions of published servers, if they are beside the repository.
func realText(tb testing.TB) []byte {
	data, err := os.ReadFile("../../../../shared/definitions/ordinary.jsonl")
	if err != nil {
		tb.Skip("the collected definitions are not beside the repository:", err)
	}
	return data
}

func TestRealTextHidesNothingAndMatchesNothing(t *testing.T) {
	tokens := randomTokens(rand.New(rand.NewPCG(7, 7)), 1000)
	data := append(realText(t), toBase64(toGzip(tokens[0]))...)
	if got := New(tokens).NewAssembler().Add(data); len(got) != 1 || got[0].Token != 0 {
		t.Errorf("got %+v, want only the leak at the end", got)
	}
}

func BenchmarkFindInRealText(b *testing.B) {
	data, m := realText(b), New(randomTokens(rand.New(rand.NewPCG(7, 7)), 1000))
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		m.Find(data)
	}
}
