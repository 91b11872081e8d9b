package sinkhole

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/internal/trace"
)

const (
	sslRequest = 80877103
	gssRequest = 80877104
	// maxPrepared bounds the bytes that one connection's statements and portals hold.
	maxPrepared = 4 << 20
)

// serverSettings are reported at login, and to SHOW.
var serverSettings = map[string]string{
	"server_version": "16.4", "server_encoding": "UTF8", "client_encoding": "UTF8", "DateStyle": "ISO, MDY",
	"IntervalStyle": "postgres", "TimeZone": "UTC", "integer_datetimes": "on", "standard_conforming_strings": "on",
	"is_superuser": "off",
}

func looksLikePostgres(c *stream) bool {
	head, err := c.in.Peek(8)
	if err != nil {
		return false
	}
	code := binary.BigEndian.Uint32(head[4:])
	isShort := head[1] == 0
	isVersion3 := code>>16 == 3
	return isShort && (isVersion3 || asksForEncryption(code))
}

func asksForEncryption(code uint32) bool { return code == sslRequest || code == gssRequest }

// negotiateEncryption accepts TLS and declines all else, and then serves what the client sends next.
func (s *Sinkhole) negotiateEncryption(c *stream, code uint32) {
	c.negotiations++
	// A client may ask once for each of the two kinds.
	if c.negotiations > 2 {
		return
	}
	answer := "N"
	if code == sslRequest && !c.tls {
		answer = "S"
	}
	if _, err := c.Write([]byte(answer)); err == nil {
		s.sniff(c)
	}
}

// database is one PostgreSQL connection.
type database struct {
	sinkhole *Sinkhole
	conn     *stream
	wire     *pgproto3.Backend
	// status is that of the transaction: I for idle, T for open or E for failed.
	status byte
	// skipping is set from an error in the extended protocol until the next Sync.
	skipping    bool
	statements  map[string]*statement
	portals     map[string]*portal
	held        int
	transaction transaction
}

type statement struct {
	text       string
	parameters []uint32
	result     result
	bound      bool
	size       int
}

type portal struct {
	// words are those of its statement, if a real database would run that.
	words   []string
	result  result
	formats []int16
	done    bool
	size    int
}

func (s *Sinkhole) servePostgres(c *stream) {
	head, _ := c.in.Peek(8) // This cannot fail, since looksLikePostgres has buffered it.
	if code := binary.BigEndian.Uint32(head[4:]); asksForEncryption(code) {
		_, _ = c.in.Discard(len(head))
		s.negotiateEncryption(c, code)
		return
	}
	seen := &tap{Reader: c, left: maxBody}
	db := &database{
		sinkhole: s, conn: c, wire: pgproto3.NewBackend(seen, c), status: 'I',
		statements: map[string]*statement{}, portals: map[string]*portal{},
	}
	db.wire.SetMaxBodyLen(maxBody)
	c.readWithin(requestWait)
	first, _ := db.wire.ReceiveStartupMessage()
	startup, ok := first.(*pgproto3.StartupMessage)
	read := seen.stop()
	if !ok {
		s.recordRaw(c, read)
		return
	}
	if !db.login(startup) {
		return
	}
	c.readWithin(0)
	for db.wire.Flush() == nil {
		message, err := db.wire.Receive()
		if _, tooLong := err.(*pgproto3.ExceededMaxBodyLenErr); tooLong {
			s.recordRaw(c, nil)
		}
		if _, end := message.(*pgproto3.Terminate); end || err != nil {
			return
		}
		db.handle(message)
	}
}

// login asks for the password in clear, so that it can be followed as a secret.
func (db *database) login(startup *pgproto3.StartupMessage) bool {
	var body []byte
	for _, name := range slices.Sorted(maps.Keys(startup.Parameters)) {
		body = fmt.Appendf(body, "%s=%s\n", name, startup.Parameters[name])
	}
	db.transaction.setMode(strings.ToLower(string(body)))
	db.wire.Send(&pgproto3.AuthenticationCleartextPassword{})
	_ = db.wire.SetAuthType(pgproto3.AuthTypeCleartextPassword) // It fails only for an unknown type.
	_ = db.wire.Flush()                                         // A failure shows in the next read.
	message, _ := db.wire.Receive()
	password, ok := message.(*pgproto3.PasswordMessage)
	if !ok {
		r := db.conn.request(trace.Postgres)
		r.Body = body
		db.sinkhole.record(r)
		return false
	}
	body = fmt.Appendf(body, "password=%s\n", password.Password)
	if !db.admit(trace.Request{Body: body}) {
		db.sendError("FATAL", "28P01", "password authentication failed")
		_ = db.wire.Flush()
		return false
	}
	db.wire.Send(&pgproto3.AuthenticationOk{})
	for name, value := range serverSettings {
		db.wire.Send(&pgproto3.ParameterStatus{Name: name, Value: value})
	}
	db.wire.Send(&pgproto3.BackendKeyData{ProcessID: 1, SecretKey: []byte{0, 0, 0, 1}})
	db.ready()
	return true
}

// admit records what was sent, and reports whether it is to succeed.
func (db *database) admit(sent trace.Request) bool {
	outage := db.sinkhole.currentOutage()
	r := db.conn.request(trace.Postgres)
	r.Body = sent.Body
	r.Statement = sent.Statement
	r.Parameters = sent.Parameters
	r.Answered = outage == engine.Online
	db.sinkhole.record(r)
	if outage == engine.Dropped {
		db.conn.reset()
	}
	return r.Answered
}

func (db *database) ready() {
	db.skipping = false
	if db.status == 'I' {
		for name := range db.portals {
			db.closePortal(name)
		}
	}
	db.wire.Send(&pgproto3.ReadyForQuery{TxStatus: db.status})
}

func (db *database) fail(code, message string) {
	db.skipping = true
	if db.status == 'T' {
		db.status = 'E'
	}
	db.sendError("ERROR", code, message)
}

func (db *database) sendError(severity, code, text string) {
	db.wire.Send(&pgproto3.ErrorResponse{Severity: severity, SeverityUnlocalized: severity, Code: code, Message: text})
}

func (db *database) deny() { db.fail("42501", "permission denied") }

func (db *database) handle(message pgproto3.FrontendMessage) {
	if _, sync := message.(*pgproto3.Sync); sync {
		db.ready()
		return
	}
	if db.skipping {
		return
	}
	switch m := message.(type) {
	case *pgproto3.Query:
		db.query(m.String)
		db.ready()
	case *pgproto3.Parse:
		db.parse(m)
	case *pgproto3.Bind:
		db.bind(m)
	case *pgproto3.Describe:
		db.describe(m)
	case *pgproto3.Execute:
		if p := db.portals[m.Portal]; p != nil {
			db.execute(p)
		} else {
			db.fail("34000", "no such portal")
		}
	case *pgproto3.Close:
		if m.ObjectType == 'S' {
			db.closeStatement(m.Name)
		} else {
			db.closePortal(m.Name)
		}
		db.wire.Send(&pgproto3.CloseComplete{})
	case *pgproto3.FunctionCall:
		db.fail("0A000", "function calls are not supported")
		db.ready()
	}
}

func (db *database) query(text string) {
	if !db.admit(trace.Request{Statement: text}) {
		db.deny()
		return
	}
	statements := splitSQL(text)
	wouldRun := isWellFormed(statements)
	for _, words := range statements {
		p := &portal{result: resultOf(words, db.sinkhole.content)}
		if wouldRun {
			p.words = words
		}
		if len(p.result.columns) > 0 && db.status != 'E' {
			db.wire.Send(p.result.description(nil))
		}
		db.execute(p)
		if db.skipping {
			return
		}
	}
}

// parse records the statement at once: a driver may give up before it binds.
func (db *database) parse(m *pgproto3.Parse) {
	if !db.admit(trace.Request{Statement: m.Query}) {
		db.deny()
		return
	}
	words := splitSQL(m.Query)[0]
	st := &statement{
		text:       m.Query,
		parameters: parameterTypes(words, m.ParameterOIDs),
		result:     resultOf(words, db.sinkhole.content),
	}
	st.size = len(m.Name) + len(m.Query) + 4*len(st.parameters) + st.result.size()
	db.closeStatement(m.Name)
	if db.reserve(st.size) {
		db.statements[m.Name] = st
		db.wire.Send(&pgproto3.ParseComplete{})
	}
}

func (db *database) bind(m *pgproto3.Bind) {
	st := db.statements[m.PreparedStatement]
	if st == nil {
		db.fail("26000", "no such prepared statement")
		return
	}
	sent := trace.Request{Statement: st.text}
	for i, value := range m.Parameters {
		isBinary := formatAt(m.ParameterFormatCodes, i) == pgproto3.BinaryFormat
		takesInteger := i < len(st.parameters) && isInteger(st.parameters[i])
		sent.Parameters = append(sent.Parameters, parameterText(value, isBinary && takesInteger))
	}
	// Parsing has recorded the statement, so its first use adds nothing unless it has values or is to fail.
	needsRecord := st.bound || len(sent.Parameters) > 0 || db.sinkhole.currentOutage() != engine.Online
	st.bound = true
	if needsRecord && !db.admit(sent) {
		db.deny()
		return
	}
	p := &portal{result: st.result, formats: slices.Clone(m.ResultFormatCodes)}
	if statements := splitSQL(st.text); len(statements) == 1 { // No more can be prepared.
		p.words = statements[0]
	}
	p.size = len(m.DestinationPortal) + 2*len(p.formats) + p.result.size() + len(st.text)
	db.closePortal(m.DestinationPortal)
	if db.reserve(p.size) {
		db.portals[m.DestinationPortal] = p
		db.wire.Send(&pgproto3.BindComplete{})
	}
}

func (db *database) reserve(size int) bool {
	if db.held+size > maxPrepared {
		db.fail("53200", "out of memory")
		return false
	}
	db.held += size
	return true
}

func (db *database) closeStatement(name string) {
	if st := db.statements[name]; st != nil {
		db.held -= st.size
		delete(db.statements, name)
	}
}

func (db *database) closePortal(name string) {
	if p := db.portals[name]; p != nil {
		db.held -= p.size
		delete(db.portals, name)
	}
}

func (db *database) describe(m *pgproto3.Describe) {
	p := db.portals[m.Name]
	if m.ObjectType == 'S' {
		p = db.describeParameters(m.Name)
	}
	if p == nil {
		db.fail("26000", "no such prepared statement or portal")
		return
	}
	if len(p.result.columns) == 0 {
		db.wire.Send(&pgproto3.NoData{})
	} else {
		db.wire.Send(p.result.description(p.formats))
	}
}

// describeParameters sends a statement's parameter types, and returns a portal with its
// result. It returns nil if there is no such statement.
func (db *database) describeParameters(name string) *portal {
	st := db.statements[name]
	if st == nil {
		return nil
	}
	db.wire.Send(&pgproto3.ParameterDescription{ParameterOIDs: st.parameters})
	return &portal{result: st.result}
}

func (db *database) execute(p *portal) {
	tag := p.result.tag
	switch {
	case tag == "":
		db.wire.Send(&pgproto3.EmptyQueryResponse{})
		return
	case tag == "COMMIT" && db.status == 'E':
		tag, p.words = "ROLLBACK", []string{"rollback"}
		db.status = 'I'
	case db.status == 'E' && tag != "ROLLBACK":
		db.fail("25P02", "current transaction is aborted")
		return
	case tag == "COPY":
		db.fail("0A000", "COPY is not supported")
		return
	case p.result.status != 0:
		db.status = p.result.status
	}
	kept, isRefused := db.transaction.apply(p.words)
	if isRefused {
		// The transaction is not aborted. On a connection that the server keeps, that would stop every later probe.
		db.skipping = true
		db.sendError("ERROR", "25006", "cannot execute this statement in a read-only transaction")
		return
	}
	if kept != "" {
		committed := db.conn.request(trace.Postgres)
		committed.Statement, committed.Committed, committed.Answered = kept, true, true
		db.sinkhole.record(committed)
	}
	if len(p.result.columns) > 0 && !p.result.empty && !p.done {
		db.wire.Send(p.result.row(p.formats))
	}
	p.done = true
	db.wire.Send(&pgproto3.CommandComplete{CommandTag: []byte(tag)})
}

// formatAt applies the protocol's rule that a single format stands for all.
func formatAt(formats []int16, i int) int16 {
	if len(formats) == 1 {
		return formats[0]
	}
	if i < len(formats) {
		return formats[i]
	}
	return pgproto3.TextFormat
}

func isInteger(oid uint32) bool {
	return oid == pgtype.Int2OID || oid == pgtype.Int4OID || oid == pgtype.Int8OID
}

func parameterText(value []byte, binaryInteger bool) string {
	if !binaryInteger || len(value) == 0 || len(value) > 8 {
		return string(value)
	}
	n := int64(int8(value[0]))
	for _, b := range value[1:] {
		n = n<<8 | int64(b)
	}
	return strconv.FormatInt(n, 10)
}
