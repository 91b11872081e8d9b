package sinkhole

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/wiremessage"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

const (
	mongoHeaderSize = 16
	// mongoQuery is the older kind of message, with which a driver still opens a connection.
	mongoQuery wiremessage.OpCode = 2004
)

func looksLikeMongoDB(c *stream) bool {
	// A driver sends its first message in one piece, so any other stream need not be waited for.
	head, _ := c.in.Peek(min(c.in.Buffered(), mongoHeaderSize))
	_, _, answersTo, kind, _, _ := wiremessage.ReadHeader(head)
	return answersTo == 0 && (kind == mongoQuery || kind == wiremessage.OpMsg)
}

// mongoSession answers one connection.
type mongoSession struct {
	talk  *conversation
	login scram
}

func (s *Sinkhole) serveMongoDB(c *stream) {
	s.converse(c, trace.MongoDB, func(talk *conversation) {
		session := &mongoSession{talk: talk}
		for goesOn := true; goesOn; {
			goesOn = session.answerNext()
		}
	})
}

// answerNext reports whether the connection can go on.
func (m *mongoSession) answerNext() bool {
	header := make([]byte, mongoHeaderSize)
	if _, err := io.ReadFull(m.talk, header); err != nil {
		return false
	}
	length, id, _, kind, _, _ := wiremessage.ReadHeader(header)
	message, err := io.ReadAll(io.LimitReader(m.talk, int64(length)-mongoHeaderSize))
	command, expectsReply := mongoCommand(kind, message)
	if err != nil || len(command) == 0 {
		return false
	}
	m.recordMarked(command, mongoSequence(kind, message))
	document, err := bson.Marshal(m.answer(command))
	if err != nil || !expectsReply {
		return err == nil
	}
	// Before the document come flags and a section's type, or else flags, a cursor, an offset and a count.
	replyKind, preamble := wiremessage.OpMsg, make([]byte, 5)
	if kind == mongoQuery {
		replyKind, preamble = wiremessage.OpReply, binary.LittleEndian.AppendUint32(make([]byte, 16), 1)
	}
	start, reply := wiremessage.AppendHeaderStart(nil, 1, id, replyKind)
	reply = slices.Concat(reply, preamble, document)
	_, err = m.talk.Write(bsoncore.UpdateLength(reply, start, int32(len(reply))))
	return err == nil
}

// mongoCommand returns the document that names a message's command. It is empty for a malformed one.
func mongoCommand(kind wiremessage.OpCode, message []byte) (command bson.Raw, expectsReply bool) {
	flags, rest, _ := wiremessage.ReadMsgFlags(message)
	if kind == mongoQuery {
		const skipAndLimit = 8
		end := slices.Index(rest, 0) + 1 + skipAndLimit
		document, _, _ := bsoncore.ReadDocument(rest[min(end, len(rest)):])
		return bson.Raw(document), true
	}
	for len(rest) > 0 {
		section, body, _ := wiremessage.ReadMsgSectionType(rest)
		// A sequence of documents starts with its length, as a document does.
		document, after, ok := bsoncore.ReadDocument(body)
		if !ok || section == wiremessage.SingleDocument {
			return bson.Raw(document), flags&wiremessage.MoreToCome == 0
		}
		rest = after
	}
	return nil, false
}

// mongoSequence returns the documents that some drivers send beside a command, such as its updates.
func mongoSequence(kind wiremessage.OpCode, message []byte) []bsoncore.Document {
	_, rest, _ := wiremessage.ReadMsgFlags(message)
	for kind == wiremessage.OpMsg && len(rest) > 0 {
		section, body, _ := wiremessage.ReadMsgSectionType(rest)
		if section == wiremessage.DocumentSequence {
			_, documents, _, _ := wiremessage.ReadMsgSectionDocumentSequence(body)
			return documents
		}
		_, after, ok := bsoncore.ReadDocument(body)
		if !ok {
			break
		}
		rest = after
	}
	return nil
}

// recordMarked records as JSON the documents that hold a marker. Their bytes are recorded already.
func (m *mongoSession) recordMarked(command bson.Raw, sequence []bsoncore.Document) {
	const maxSize = 64 << 10 // This also bounds their depth.
	for _, document := range append(sequence, bsoncore.Document(command)) {
		if len(document) <= maxSize && bytes.Contains(document, []byte(decoy.MarkerPrefix)) {
			m.talk.record(trace.Request{Statement: bson.Raw(document).String()})
		}
	}
}

func (m *mongoSession) answer(command bson.Raw) bson.M {
	first, err := command.IndexErr(0)
	if err != nil {
		return bson.M{"ok": 0, "errmsg": "there is no command"}
	}
	switch name := strings.ToLower(first.Key()); name {
	case "hello", "ismaster":
		return mongoGreeting
	case "saslstart", "saslcontinue":
		return m.logIn(command)
	default:
		if err := m.talk.refusal(); err != nil {
			return bson.M{"ok": 0, "code": 13, "codeName": "Unauthorized", "errmsg": err.Error()}
		}
		return mongoResult(name, m.talk.sinkhole.content)
	}
}

// mongoGreeting describes a server that stands alone. It is given even while all else is refused.
var mongoGreeting = bson.M{
	"ok": 1, "helloOk": true, "ismaster": true, "isWritablePrimary": true,
	"minWireVersion": 0, "maxWireVersion": 21, "logicalSessionTimeoutMinutes": 30,
	"maxBsonObjectSize": 16 << 20, "maxMessageSizeBytes": maxConversation, "maxWriteBatchSize": 1000,
	"saslSupportedMechs": bson.A{"SCRAM-SHA-256"},
}

func (m *mongoSession) logIn(command bson.Raw) bson.M {
	_, payload, _ := command.Lookup("payload").BinaryOK()
	reply, isDone, err := m.login.step(string(payload), m.talk.sinkhole.knownPasswords())
	if err == nil && isDone {
		err = m.talk.admitLogin(m.login.user, m.login.password)
	}
	if err != nil {
		return bson.M{"ok": 0, "code": 18, "codeName": "AuthenticationFailed", "errmsg": "Authentication failed."}
	}
	return bson.M{"ok": 1, "conversationId": 1, "done": isDone, "payload": []byte(reply)}
}

// mongoResult is a command's success. One that returns documents returns one.
func mongoResult(command, content string) bson.M {
	entry := bson.M{"_id": "1", "name": "example", "type": "collection", "text": content, "n": 1, "count": 1}
	switch command {
	case "find", "aggregate", "listcollections", "listindexes":
		if command == "listindexes" {
			entry["key"] = bson.M{"_id": 1}
		}
		return bson.M{"ok": 1, "cursor": bson.M{"id": int64(0), "ns": "example.example", "firstBatch": bson.A{entry}}}
	case "listdatabases":
		return bson.M{"ok": 1, "totalSize": 1, "databases": bson.A{bson.M{"name": "example", "sizeOnDisk": 1}}}
	case "buildinfo":
		return bson.M{"ok": 1, "version": "7.0.0", "versionArray": bson.A{7, 0, 0, 0}, "modules": bson.A{}}
	case "distinct":
		return bson.M{"ok": 1, "values": bson.A{content}}
	case "findandmodify":
		return bson.M{"ok": 1, "value": entry}
	case "getlog":
		return bson.M{"ok": 1, "totalLinesWritten": 1, "log": bson.A{content}}
	}
	return bson.M{"ok": 1, "n": 1, "nModified": 1}
}
