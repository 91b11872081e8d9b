package settings

import (
	"encoding/csv"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets"
)

// tableFields names each cell by the first cell above it that names a credential, so
// that titles may come before the headings.
func tableFields(text string, separator rune) (fields []field) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = separator, -1, true
	headings := map[int]string{}
	for {
		at := int(reader.InputOffset())
		row, err := reader.Read()
		if err != nil {
			return fields
		}
		for column, cell := range row {
			spelt := strings.ReplaceAll(cell, `"`, `""`)
			offset := strings.Index(text[at:reader.InputOffset()], spelt)
			if offset < 0 {
				continue
			}
			at += offset + len(spelt)
			isWholeRow := strings.ContainsAny(cell, ",;\t") && len(row) == 1
			switch {
			case isWholeRow: // The table has another separator.
			case headings[column] == "" && secrets.Names(cell, ""):
				headings[column] = cell
			default:
				fields = append(fields, field{at - len(spelt), at, []string{headings[column]}, cell})
			}
		}
	}
}
