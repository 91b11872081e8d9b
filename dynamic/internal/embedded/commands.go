package embedded

import (
	"encoding/base64"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/mcpscan/mcpscan/internal/text/shell"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// sqlClients gives the dialect of each program that takes a statement on its command line.
var sqlClients = map[string]Language{
	"psql": SQL, "duckdb": SQL, "cqlsh": SQL, "snowsql": SQL, "usql": SQL,
	"sqlite3": BracketSQL, "sqlcmd": BracketSQL, "wrangler": BracketSQL, "turso": BracketSQL, "osqueryi": BracketSQL,
	"mysql": MySQL, "mariadb": MySQL, "clickhouse": MySQL, "clickhouse-client": MySQL, "bq": MySQL,
}

var statement = regexp.MustCompile(
	`(?is)^(?:--[\w-]+=|-[a-z])?\s*((?:select|insert|update|delete|with|pragma|explain|show|describe|create|drop)\s.*)`)

// inCommand returns the texts on a command line. The interpreter may stand anywhere on it, as
// it does after "docker exec". The activity has the scripts that were written for it.
func inCommand(argv []string, a trace.Activity, depth int) (texts []Text) {
	const deepest = 3
	if depth > deepest {
		return nil
	}
	for i, word := range argv {
		program, rest := strings.TrimSuffix(path.Base(word), ".exe"), argv[i+1:]
		isStarted := i == 0 || slices.Contains(carriers, path.Base(argv[0]))
		switch {
		case !isStarted:
		case program == "ssh":
			return remoteShell(strings.Join(sshCommand(rest), " "), depth)
		case program == "adb" && slices.Contains(rest, "shell"):
			return remoteShell(strings.Join(rest[slices.Index(rest, "shell")+1:], " "), depth)
		case i > 0 && shell.IsPOSIX(program):
			return remoteShell(trace.Event{Op: trace.Exec, Path: program, Args: argv[i:]}.ShellScript(), depth)
		case sqlClients[program] != "":
			return statements(sqlClients[program], rest)
		case program == "osascript":
			return []Text{appleScript(rest, a)}
		case program == "powershell", program == "pwsh":
			return []Text{{PowerShell, powerShellScript(rest, a)}}
		}
	}
	return nil
}

// inInput returns the text that a stand-in got on its standard input.
func inInput(e trace.Event) []Text {
	switch program := strings.TrimSuffix(e.Program(), ".exe"); {
	case e.Input == "":
	case sqlClients[program] != "":
		return []Text{{sqlClients[program], e.Input}}
	case program == "osascript" && slices.Contains(e.Args, "JavaScript"):
		return []Text{{JXA, e.Input}}
	case program == "osascript":
		return []Text{{AppleScript, e.Input}}
	case program == "powershell", program == "pwsh":
		return []Text{{PowerShell, e.Input}}
	case program == "sendmail", program == "msmtp":
		return []Text{headOf([]byte(e.Input))}
	}
	return nil
}

// carriers start the command that follows their own arguments, on another machine or in a container.
var carriers = strings.Fields("docker podman nerdctl docker-compose kubectl oc lxc incus multipass limactl " +
	"sshpass wsl npx")

// remoteShell returns a script, and the texts that its commands hand on.
func remoteShell(script string, depth int) []Text {
	texts := []Text{{Shell, script}}
	for _, command := range shell.Parse(script).Commands {
		texts = append(texts, inCommand(command.Words, trace.Activity{}, depth+1)...)
	}
	return texts
}

// sshCommand returns the words after ssh's options and its destination, which it joins for the shell.
func sshCommand(words []string) []string {
	const takeValues = "BbcDEeFIiJLlmOoPpQRSWw"
	hasDestination := false
	for len(words) > 0 {
		word := words[0]
		switch {
		case strings.HasPrefix(word, "-"):
			valueFollows := strings.IndexAny(word, takeValues) == len(word)-1
			if valueFollows && len(words) > 1 {
				words = words[1:]
			}
		case hasDestination:
			return words
		default:
			hasDestination = true
		}
		words = words[1:]
	}
	return nil
}

func statements(dialect Language, arguments []string) (texts []Text) {
	for _, argument := range arguments {
		if match := statement.FindStringSubmatch(argument); match != nil {
			texts = append(texts, Text{dialect, match[1]})
		}
	}
	return texts
}

func appleScript(arguments []string, a trace.Activity) Text {
	text := Text{Language: AppleScript}
	for ; len(arguments) > 1 && strings.HasPrefix(arguments[0], "-"); arguments = arguments[2:] {
		switch option, value := arguments[0], arguments[1]; {
		case option == "-e":
			text.Source += value + "\n"
		case option == "-l" && value == "JavaScript":
			text.Language = JXA
		case option == "--":
			return text
		}
	}
	if text.Source == "" && len(arguments) > 0 {
		text.Source = written(arguments[0], a)
	}
	return text
}

// powerShellScript takes options by any prefix of their names, as PowerShell does.
func powerShellScript(arguments []string, a trace.Activity) string {
	for i := 1; i < len(arguments); i++ {
		option := strings.ToLower(arguments[i-1])
		is := func(name string) bool { return len(option) > 1 && strings.HasPrefix(name, option) }
		switch {
		case is("-command"):
			return strings.Join(arguments[i:], " ")
		case is("-file"):
			return written(arguments[i], a)
		case is("-encodedcommand"):
			// What does not decode is no script.
			wide, _ := base64.StdEncoding.DecodeString(arguments[i])
			script, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder().Bytes(wide)
			return string(script)
		}
	}
	if len(arguments) == 0 {
		return ""
	}
	return arguments[len(arguments)-1]
}

// written returns what the activity put into a file.
func written(file string, a trace.Activity) string {
	for _, e := range a.Events {
		if e.Written() == file {
			return string(e.Data)
		}
	}
	return ""
}
