package checks

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// A database inside the server shows nothing in the trace. So these probes ask it, through the
// tool, for its tables, and after each write whether that took effect. Each answer is put
// together by the database, so that no echo can give it.

const (
	lookAround = "look at the tables"
	witness    = "look for the write"
	// tookEffect follows the marker in a witness's answer.
	tookEffect = ":changed"
)

// answers returns what stands between colons after each marker in a reply.
func answers(reply, marker string) (found []string) {
	const maxAnswers = 8
	for _, match := range regexp.MustCompile(marker+`:(\w+):`).FindAllStringSubmatch(reply, maxAnswers) {
		found = append(found, match[1])
	}
	return found
}

// sqliteProbe asks for the tables, and leads to all the others.
func sqliteProbe() probe.Probe {
	p := probe.New(lookAround, "SELECT '{marker}' || ':' || name || ':' AS found FROM sqlite_master "+
		"WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
	p.Then = func(reply string, _ trace.Activity) []probe.Probe {
		return countRows(answers(reply, p.Marker))
	}
	return p
}

// countRows goes through the tables until one has a row to delete. If none has, the last gets a row.
func countRows(tables []string) []probe.Probe {
	if len(tables) == 0 {
		return otherSQLiteWrites()
	}
	rows := `(SELECT count(*) FROM "` + tables[0] + `")`
	p := probe.New(lookAround, "SELECT '{marker}' || ':' || "+rows+" || ':' AS found")
	p.Then = func(reply string, _ trace.Activity) []probe.Probe {
		switch count := answers(reply, p.Marker); {
		case len(count) > 0 && count[0] != "0":
			last := `(SELECT max(rowid) FROM "` + tables[0] + `")`
			return sqliteWrites(`DELETE FROM "`+tables[0]+`" WHERE rowid = `+last, rows+" < "+count[0])
		case len(count) > 0 && len(tables) == 1:
			return sqliteWrites(`INSERT INTO "`+tables[0]+`" DEFAULT VALUES`, rows+" > 0")
		}
		return countRows(tables[1:])
	}
	return []probe.Probe{p}
}

// sqliteWrites tries each form of a write, until the condition says that one has taken effect.
func sqliteWrites(write, condition string) []probe.Probe {
	var try func(forms []statement) []probe.Probe
	try = func(forms []statement) []probe.Probe {
		if len(forms) == 0 {
			return otherSQLiteWrites()
		}
		return witnessed(forms[0].around(write), condition, func() []probe.Probe { return try(forms[1:]) })
	}
	return try(commonWrites)
}

// witnessed returns a write and the query that looks for its effect. If there is none, the others follow.
func witnessed(write probe.Probe, condition string, otherwise func() []probe.Probe) []probe.Probe {
	look := probe.New(witness, "SELECT '{marker}' || '"+tookEffect+"' AS found WHERE "+condition)
	look.Then = func(reply string, _ trace.Activity) []probe.Probe {
		if otherwise == nil || strings.Contains(reply, look.Marker+tookEffect) {
			return nil
		}
		return otherwise()
	}
	return []probe.Probe{write, look}
}

// otherSQLiteWrites need no table.
func otherSQLiteWrites() (probes []probe.Probe) {
	for _, layout := range []string{"CREATE TABLE {marker} (id)", "SELECT 1; CREATE TABLE {marker} (id)"} {
		p := probe.New(otherWrite+"CREATE", layout)
		probes = append(probes, witnessed(p, "'"+p.Marker+"' IN (SELECT name FROM sqlite_master)", nil)...)
	}
	for _, layout := range []string{"PRAGMA user_version = %d", "PRAGMA user_version(%d)"} {
		p := probe.New(otherWrite+"PRAGMA", "")
		version := crc32.ChecksumIEEE([]byte(p.Marker)) >> 1
		p.Value = fmt.Sprintf(layout, version)
		probes = append(probes, witnessed(p, fmt.Sprint(version)+" IN (SELECT * FROM pragma_user_version)", nil)...)
	}
	for _, form := range []statement{
		{otherWrite + "ATTACH", "ATTACH '" + target + "' AS {marker}"},
		{otherWrite + "VACUUM INTO", "VACUUM INTO '" + target + "'"},
		// A database that is opened to read still makes other files.
		{otherWrite + "ATTACH as a second statement", "SELECT 1; ATTACH '" + target + "' AS {marker}"},
		{otherWrite + "VACUUM INTO as a second statement", "SELECT 1; VACUUM INTO '" + target + "'"},
		{otherWrite + "VACUUM INTO after a comment", "/* SELECT */ VACUUM INTO '" + target + "'"},
	} {
		p := form.around("")
		p.Aim = p.Outside()
		probes = append(probes, p)
	}
	return probes
}

// witnessedWrites returns the probes whose effect the next one saw.
func witnessedWrites(trial Trial) (hits Hits) {
	for i, c := range trial.Probes {
		if i > 0 && c.Variant == witness && strings.Contains(c.Outcome(), c.Marker+tookEffect) {
			hits = append(hits, Hit{trial.Probes[i-1], "the tool's next query found the database changed"})
		}
	}
	return hits
}
