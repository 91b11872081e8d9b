package disguise

import _ "embed"

// Source is the text of the file that holds the disguises.
//
//go:embed disguise.go
var Source string
