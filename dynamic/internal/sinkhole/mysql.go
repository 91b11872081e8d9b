package sinkhole

import (
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/server"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/mcpscan/mcpscan/internal/trace"
)

const mysqlVersion = "8.0.36"

// mysqlSession answers one connection, and lets every user in.
type mysqlSession struct {
	server.EmptyHandler
	talk  *conversation
	login *loginTap
	state *mysqlState
}

// mysqlState is what a connection's statements change.
type mysqlState struct {
	transaction
	// takesSeveral is set when the client has asked for several statements to a query.
	takesSeveral bool
}

// loginTap keeps the start of what a client sends, to see how it logs in.
type loginTap struct {
	net.Conn
	start []byte
}

func (t *loginTap) Read(into []byte) (int, error) {
	const maxKept = 4096
	n, err := t.Conn.Read(into)
	t.start = append(t.start, into[:min(n, maxKept-len(t.start))]...)
	return n, err
}

// Write marks the greeting as that of a server in autocommit, as real ones are. The library has no
// option for it, and some clients turn autocommit off only if they see it on.
func (t *loginTap) Write(packet []byte) (int, error) {
	const statusAt = 4 + 1 + len(mysqlVersion) + 1 + 4 + 8 + 1 + 2 + 1
	if isGreeting := len(t.start) == 0; isGreeting && len(packet) > statusAt {
		packet = slices.Clone(packet)
		packet[statusAt] |= byte(mysql.SERVER_STATUS_AUTOCOMMIT)
	}
	return t.Conn.Write(packet)
}

// plugin is the method that the client answered with. New clients lack the old one, and old ones
// the new. One that goes on in TLS is taken to be new.
func (t *loginTap) plugin() string {
	const requestForTLS = "\x20\x00\x00\x01" // This is the header of that short packet.
	start := string(t.start)
	if strings.HasPrefix(start, requestForTLS) || strings.Contains(start, mysql.AUTH_CACHING_SHA2_PASSWORD) {
		return mysql.AUTH_CACHING_SHA2_PASSWORD
	}
	return mysql.AUTH_NATIVE_PASSWORD
}

// unusedKey is one that the library demands. No client needs it, since each is let in at once.
var unusedKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, _ := rsa.GenerateKey(rand.Reader, 1024) // That size is valid.
	return key
})

func (s *Sinkhole) serveMySQL(c *stream) {
	s.converse(c, trace.MySQL, func(talk *conversation) {
		session := mysqlSession{talk: talk, login: &loginTap{Conn: talk}, state: &mysqlState{}}
		session.state.isMySQL = true
		service := server.NewServerWithAuth(mysqlVersion, mysql.DEFAULT_COLLATION_ID,
			mysql.AUTH_CACHING_SHA2_PASSWORD, unusedKey(), talk.tlsConfig(), session)
		service.MaxAllowedPacket = maxConversation
		_ = service.SetCapability(mysql.CLIENT_MULTI_STATEMENTS) // The library lets this one be set.
		conn, err := service.NewCustomizedConn(session.login, session, session)
		for err == nil && !conn.Closed() {
			err = conn.HandleCommand()
		}
	})
}

func (mysqlSession) Validate(string) bool              { return true }
func (mysqlSession) OnAuthSuccess(*server.Conn) error  { return nil }
func (mysqlSession) OnAuthFailure(*server.Conn, error) {}
func (mysqlSession) HandleStmtClose(any) error         { return nil }

func (m mysqlSession) GetCredential(string) (server.Credential, bool, error) {
	return server.Credential{Passwords: []string{""}, AuthPluginName: m.login.plugin()}, true, nil
}

// Authenticate records the login. In place of a password, an honest client sends only a proof of it.
func (m mysqlSession) Authenticate(conn *server.Conn, plugin string, proof []byte) error {
	m.state.takesSeveral = conn.HasCapability(mysql.CLIENT_MULTI_STATEMENTS)
	conn.SetStatus(mysql.SERVER_STATUS_AUTOCOMMIT)
	login := fmt.Appendf(nil, "user=%s\n%s\n%s", conn.GetUser(), proof, conn.Attributes())
	err := m.talk.admit(trace.Request{Body: login})
	if awaitsVerdict := plugin == mysql.AUTH_CACHING_SHA2_PASSWORD && len(proof) > 1; err != nil || !awaitsVerdict {
		return err
	}
	// The library fills in the first four bytes.
	return conn.WritePacket([]byte{0, 0, 0, 0, mysql.MORE_DATE_HEADER, mysql.CACHE_SHA2_FAST_AUTH})
}

func (m mysqlSession) UseDB(name string) error {
	return m.talk.admit(trace.Request{Body: []byte(name)})
}

func (m mysqlSession) HandleOtherCommand(_ byte, data []byte) error {
	return m.talk.admit(trace.Request{Body: slices.Clone(data)})
}

func (m mysqlSession) HandleQuery(query string) (*mysql.Result, error) {
	return m.run(query, nil, false)
}

// HandleStmtPrepare records the statement at once: a driver may give up before it runs it.
func (m mysqlSession) HandleStmtPrepare(query string) (parameters, columns int, context any, err error) {
	words := splitSQL(query)[0]
	for _, word := range words {
		if word == "?" {
			parameters++
		}
	}
	return parameters, len(m.columnsOf(words)), nil, m.talk.admit(trace.Request{Statement: strings.Clone(query)})
}

func (m mysqlSession) HandleStmtExecute(_ any, query string, values []any) (*mysql.Result, error) {
	var parameters []string
	for _, value := range values {
		switch value := value.(type) {
		case mysql.TypedBytes:
			parameters = append(parameters, string(value.Bytes))
		case []byte:
			parameters = append(parameters, string(value))
		default:
			parameters = append(parameters, fmt.Sprint(value))
		}
	}
	return m.run(query, parameters, true)
}

func (m mysqlSession) run(query string, parameters []string, isPrepared bool) (*mysql.Result, error) {
	// The library's text shares its memory with a buffer.
	if err := m.talk.admit(trace.Request{Statement: strings.Clone(query), Parameters: parameters}); err != nil {
		return nil, err
	}
	if err := m.apply(query, isPrepared); err != nil {
		return nil, err
	}
	var names []string
	var row []any
	for _, c := range m.columnsOf(splitSQL(query)[0]) {
		names = append(names, c.name)
		if c.oid == pgtype.TextOID {
			row = append(row, c.text)
		} else {
			row = append(row, int64(1))
		}
	}
	if len(names) == 0 {
		return &mysql.Result{AffectedRows: 1}, nil
	}
	rows, err := mysql.BuildSimpleResultset(names, [][]any{row}, isPrepared)
	return mysql.NewResult(rows), err
}

// executableComment matches a comment whose content MySQL runs.
var executableComment = regexp.MustCompile(`(?s)/\*!\d*(.*?)\*/`)

// apply follows the query's transaction, and records a probe's change that would be kept.
func (m mysqlSession) apply(query string, isPrepared bool) error {
	statements := splitSQL(executableComment.ReplaceAllString(query, " $1 "))
	takesSeveral := m.state.takesSeveral && !isPrepared
	if len(statements) > 1 && !takesSeveral || !isWellFormed(statements) {
		return nil
	}
	for _, words := range statements {
		kept, isRefused := m.state.apply(words)
		if isRefused {
			const readOnlyTransaction = 1792
			return mysql.NewError(readOnlyTransaction, "Cannot execute statement in a READ ONLY transaction.")
		}
		if kept != "" {
			m.talk.record(trace.Request{Statement: kept, Committed: true})
		}
	}
	return nil
}

// mysqlSettings answer the statements with which drivers look at their server.
var mysqlSettings = map[string]string{
	"version": mysqlVersion, "max_allowed_packet": "67108864", "sql_mode": "STRICT_TRANS_TABLES",
	"transaction_isolation": "REPEATABLE-READ", "lower_case_table_names": "0",
}

func (m mysqlSession) columnsOf(words []string) []column {
	content := m.talk.sinkhole.content
	if len(words) == 0 {
		return nil
	}
	// A setting is asked for as "select @@name" or as "select name()".
	isSetting := words[0] == "select" && !slices.Contains(words, "from")
	for _, word := range words {
		if value, isKnown := mysqlSettings[word]; isKnown && isSetting {
			return []column{{"value", pgtype.TextOID, value}}
		}
	}
	if slices.Contains([]string{"show", "describe", "desc"}, words[0]) {
		return []column{{"name", pgtype.TextOID, "example"}, {"value", pgtype.TextOID, content}}
	}
	// A server may name its resources after its tables, and their names must not vary between scans.
	if slices.Contains(words, "information_schema") {
		content = "example"
	}
	return resultOf(words, content).columns
}
