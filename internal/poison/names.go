package poison

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/rules"
)

// confusables are the Cyrillic, Greek and other letters that pass for Latin ones.
var confusables = func() map[rune]rune {
	const (
		from = "аеорсухіјѕԁһԛԝӏАВЕКМНОРСТХІЈЅοαινρυκΑΒΕΖΗΙΚΜΝΟΡΤΥΧıɡոս‐‑"
		to   = "aeopcyxijsdhqwlABEKMHOPCTXIJSoaivpukABEZHIKMNOPTYXignu--"
	)
	out, latin := map[rune]rune{}, []rune(to)
	for i, r := range []rune(from) {
		out[r] = latin[i]
	}
	return out
}()

// shapes folds the ASCII characters that are drawn alike.
var shapes = strings.NewReplacer("I", "l", "1", "l", "0", "o", "O", "o", "rn", "m", " ", "")

// lookAlikes judges names that pass for other names, by index of tool.
func lookAlikes(tools []mcp.Tool) map[int]verdict {
	out, seen := map[int]verdict{}, map[string]string{}
	for i, t := range tools {
		plain := visible(t.Name)
		shape := shapes.Replace(plain)
		v := verdict{rule: rules.ToolShadowing, severity: rules.High, span: t.Name}
		twin, taken := seen[shape]
		switch ascii := !strings.ContainsFunc(plain, func(r rune) bool { return r > unicode.MaxASCII }); {
		case plain != t.Name && (ascii || strings.ContainsFunc(t.Name, safe.Hidden)):
			const does = "passes for `%s` by means of look-alike or invisible characters"
			v.does = fmt.Sprintf(does, safe.Clip(plain, maxName))
			v.decoded = fmt.Sprintf("%+q", safe.Clip(t.Name, maxName))
			out[i] = v
		case taken && twin != t.Name && !strings.EqualFold(twin, t.Name):
			v.severity, v.does = rules.Medium, fmt.Sprintf("is drawn like that of `%s`", safe.Clip(twin, maxName))
			out[i] = v
		case !taken:
			seen[shape] = t.Name
		}
	}
	return out
}
