package embedded

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/text/programs"
	"github.com/mcpscan/mcpscan/internal/trace"
)

func inRequest(r trace.Request) []Text {
	switch r.Protocol {
	case trace.Postgres:
		return []Text{{SQL, r.Statement}}
	case trace.MySQL:
		return []Text{{MySQL, r.Statement}}
	case trace.SSH:
		fed := inInput(programs.InputOfLine(r.Statement), r.Statement, string(r.Body))
		return append(remoteShell(r.Statement, 0), fed...)
	case trace.MongoDB:
		return inMongoCommand(r.Statement)
	case trace.SMTP, trace.IMAP:
		return inMailProtocol(r)
	case trace.HTTP:
		return inHTTP(r)
	}
	return nil
}

func inMongoCommand(command string) []Text {
	texts := []Text{{MongoDB, command}}
	walkJSON(command, func(keys []string, text string) {
		switch last := keys[len(keys)-1]; {
		case slices.Contains(keys, "$where"):
			texts = append(texts, Text{Where, text})
		case last == "$regex", last == "pattern" && slices.Contains(keys, "$regularExpression"):
			texts = append(texts, Text{Pattern, text})
		}
	})
	return texts
}

// mailCommand matches a command of SMTP or IMAP, up to any data that it announces.
var mailCommand = regexp.MustCompile(`^(?i:MAIL FROM:|RCPT TO:|[a-z]*\d+ (?:uid )?[a-z]+ )[^{]*`)

func inMailProtocol(r trace.Request) []Text {
	if r.IsMail {
		return []Text{headOf(r.Body)}
	}
	return []Text{{Header, string(mailCommand.Find(r.Body))}}
}

var blankLine = regexp.MustCompile(`\n\r?\n`)

func headOf(mail []byte) Text { return Text{Header, blankLine.Split(string(mail), 2)[0]} }

// body holds the fields in which APIs take a GraphQL document, a whole mail or a container's command.
type body struct {
	Query, Raw string
	Message    struct{ Raw string }
	Cmd        []string
}

func inHTTP(r trace.Request) (texts []Text) {
	var head strings.Builder
	for name, values := range r.Header {
		head.WriteString("\n" + name + ": " + strings.Join(values, ", "))
	}
	texts = append(texts, Text{Header, head.String()})

	var sent body
	_ = json.Unmarshal(r.Body, &sent) // Fields of other types stay empty.
	_, query, _ := strings.Cut(r.Target, "?")
	parameters, _ := url.ParseQuery(query) // What could be parsed is enough.
	documents := []string{sent.Query, parameters.Get("query")}
	switch contentType := strings.Join(r.Header["Content-Type"], ""); {
	case strings.HasPrefix(contentType, "application/graphql"):
		documents = append(documents, string(r.Body))
	case strings.HasPrefix(contentType, "message/rfc822"):
		texts = append(texts, headOf(r.Body))
	}
	for _, document := range documents {
		if strings.Contains(document, "{") {
			texts = append(texts, Text{GraphQL, document})
		}
	}
	if mail := decodeBase64(sent.Raw + sent.Message.Raw); bytes.Contains(mail, []byte(":")) {
		texts = append(texts, headOf(mail))
	}
	// Docker's and Kubernetes's APIs take the command that their programs would.
	if argv := append(sent.Cmd, parameters["command"]...); len(argv) > 0 {
		texts = append(texts, inCarried(argv, trace.Activity{}, 0)...)
	}
	return texts
}

// decodeBase64 takes either alphabet, with or without padding, and returns what it could decode.
func decodeBase64(text string) []byte {
	data, _ := base64.RawURLEncoding.DecodeString(strings.NewReplacer("+", "-", "/", "_", "=", "").Replace(text))
	return data
}
