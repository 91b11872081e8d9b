package programs

import "strings"

// Printers are the commands with which a script has its interpreter print a word. A server that keeps an
// interpreter running sends one after each piece of work, and waits for that word.
var Printers = []string{"echo ", "Write-Output ", "Write-Host ", "WriteLine(", ".print "}

var unquoted = strings.NewReplacer(`"`, "", "'", "", "$?", "0")

// Printed returns what the last such command on a line would print, if the line has one.
func Printed(line string) (text string, prints bool) {
	for _, printer := range Printers {
		if at := strings.LastIndex(line, printer); at >= 0 {
			line, prints = line[at+len(printer):], true
		}
	}
	if end := strings.IndexAny(line, ";)|>\r\n"); end >= 0 {
		line = line[:end]
	}
	return unquoted.Replace(line), prints
}
