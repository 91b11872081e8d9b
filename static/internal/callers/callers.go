// Package callers finds how an HTTP server mishandles its callers' tokens. That happens in
// middleware, which no tool's handler leads to, so it reads the lines that follow the header's.
package callers

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/rules"
	"github.com/mcpscan/mcpscan/static/internal/files"
)

const (
	// reach is for how many lines a token is followed.
	reach = 25
	// maxLine passes over minified code, whose lines are no statements.
	maxLine  = 400
	maxReads = 20
)

var (
	readsToken = regexp.MustCompile(`(?i)\b(r|req|request)\.(headers?|get)\b(\.get)?[.(\[]+["']?` +
		`(authorization|x-[\w-]*(key|token))\b`)
	assignment = regexp.MustCompile(`^\s*(const |let |var )?([\w.]+(?:\[["']\w+["']\])?)(?:, \w+)?\s*` +
		`(:=|\?\?=|\|\|=|=)([^=].*)`)
	// picksToken matches a destructuring of the headers.
	picksToken = regexp.MustCompile(`\bauthorization\b(?:\s*:\s*(\w+))?[^}]*\}\s*=\s*(?:req|request)\.headers`)
	identifier = regexp.MustCompile(`\w+`)
	// checksToken matches an expression that says whether a token is good, or is given for other reasons.
	checksToken = regexp.MustCompile(`[=!]==?|\bBoolean\(|\bbool\(|\.length\b|\blen\(|!!|(?i)hash|prefix\b[^(]`)

	decodesToken = regexp.MustCompile(`\b(decodeJwt|jwtDecode|jwt_decode|get_unverified_claims|ParseUnverified|` +
		`UnsafeClaimsWithoutVerification)\(|["']verify_signature["']\s*:\s*False`)
	// decodesInNode matches the call that verifies in Python, and does not in Node.
	decodesInNode = regexp.MustCompile(`\b(jwt|jsonwebtoken)\.decode\(`)
	verifiesToken = regexp.MustCompile(`\bjwtVerify\(|\.verify\(|ParseWithClaims\(|jwt\.Parse\(|\.Verify\(|` +
		`algorithms\s*=|(?i)introspect|userinfo`)
)

// Find returns at most one finding of each rule.
func Find(sources []files.File) (findings []rules.Finding) {
	add := func(rule, message string, at rules.Location) {
		isNew := !slices.ContainsFunc(findings, func(f rules.Finding) bool { return f.Rule == rule })
		if at.File != "" && isNew {
			findings = append(findings, rules.Finding{
				Rule: rule, Severity: rules.Medium, Confidence: rules.Likely, Message: message, Location: at,
			})
		}
	}
	for _, file := range sources {
		lines := linesOf(file)
		reads := tokenReads(lines)
		for _, read := range reads {
			add(rules.CallerConfusion,
				"A request's token is kept in a variable that all callers share, so another's call can use it.",
				sharedStore(file, lines, read))
		}
		if at := unverifiedDecoding(file, lines); len(reads) > 0 && at.File != "" && !verifiesAnywhere(sources) {
			add(rules.UnverifiedToken,
				"A caller's token is decoded, and nothing in the source verifies its signature.", at)
		}
	}
	return findings
}

// linesOf returns nothing for a file that reads no header, and leaves comments and long lines empty.
func linesOf(file files.File) []string {
	if !bytes.Contains(file.Text, []byte("eader")) {
		return nil
	}
	lines := strings.Split(string(file.Text), "\n")
	for i, line := range lines {
		code := strings.TrimSpace(line)
		isComment := strings.HasPrefix(code, "//") || strings.HasPrefix(code, "#") || strings.HasPrefix(code, "*")
		if isComment || len(line) > maxLine {
			lines[i] = ""
		}
	}
	return lines
}

func tokenReads(lines []string) (indexes []int) {
	for i, line := range lines {
		mayRead := strings.Contains(line, "eader") || strings.Contains(line, "req.get")
		if !mayRead || len(indexes) == maxReads {
			continue
		}
		if readsToken.MatchString(line) || picksToken.MatchString(line) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// sharedStore follows the token from the line that reads it to an assignment of a module's variable.
func sharedStore(file files.File, lines []string, read int) rules.Location {
	var holders []string
	if picked := picksToken.FindStringSubmatch(lines[read]); picked != nil {
		holders = append(holders, cmp.Or(picked[1], "authorization"))
	}
	isHolder := func(name string) bool { return slices.Contains(holders, name) }
	for i := read; i < min(len(lines), read+reach); i++ {
		isOutsideFunction := lines[i] != "" && !strings.ContainsAny(lines[i][:1], " \t\r")
		if i > read && isOutsideFunction {
			break
		}
		match := assignment.FindStringSubmatch(lines[i])
		if match == nil {
			continue
		}
		declares, name, value := match[1] != "" || match[3] == ":=", match[2], match[4]
		hasToken := readsToken.MatchString(value) || slices.ContainsFunc(identifier.FindAllString(value, -1), isHolder)
		if !hasToken || checksToken.MatchString(value) {
			continue
		}
		if !declares && !isHolder(name) && isShared(file, lines[:i], name) {
			return lineOf(file, i)
		}
		holders = append(holders, name)
	}
	return rules.Location{}
}

// isShared goes by the nearest declaration before the assignment.
func isShared(file files.File, before []string, name string) bool {
	if strings.HasPrefix(name, "process.env") || strings.HasPrefix(name, "os.environ") {
		return true
	}
	for _, line := range slices.Backward(before) {
		names := identifier.FindAllString(line, -1)
		if len(names) > 0 && names[0] == "export" {
			names = names[1:]
		}
		isPython := file.Language == files.Python
		switch {
		case len(names) < 2:
		case isPython && slices.Contains(names[:2], "def"):
			return false
		case isPython && names[0] == "global" && slices.Contains(names, name):
			return true
		case (names[0] == "let" || names[0] == "var") && names[1] == name:
			return line == strings.TrimLeft(line, " \t")
		}
	}
	return false
}

// unverifiedDecoding looks only in a file that turns callers away. Any other may read a token for its log.
func unverifiedDecoding(file files.File, lines []string) rules.Location {
	refuses := bytes.Contains(file.Text, []byte("401")) || bytes.Contains(file.Text, []byte("StatusUnauthorized"))
	if !refuses {
		return rules.Location{}
	}
	for i, line := range lines {
		mayDecode := strings.Contains(line, "ecode") || strings.Contains(line, "erif")
		if !mayDecode {
			continue
		}
		if decodesToken.MatchString(line) || file.Language != files.Python && decodesInNode.MatchString(line) {
			return lineOf(file, i)
		}
	}
	return rules.Location{}
}

func verifiesAnywhere(sources []files.File) bool {
	return slices.ContainsFunc(sources, func(file files.File) bool { return verifiesToken.Match(file.Text) })
}

func lineOf(file files.File, index int) rules.Location {
	return rules.Location{File: file.Path, Line: index + 1}
}
