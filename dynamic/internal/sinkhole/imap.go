package sinkhole

import (
	"bytes"
	"io"
	"log"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapserver"
	"github.com/emersion/go-imap/v2/imapserver/imapmemserver"

	"github.com/mcpscan/mcpscan/internal/trace"
)

func (s *Sinkhole) serveIMAP(c *stream) {
	s.converse(c, trace.IMAP, func(talk *conversation) {
		options := &imapserver.Options{
			NewSession: func(*imapserver.Conn) (imapserver.Session, *imapserver.GreetingData, error) {
				return mailboxSession{imapmemserver.NewUserSession(newMailUser(s.content)), talk}, nil, nil
			},
			Caps:         imap.CapSet{imap.CapIMAP4rev1: {}, imap.CapMove: {}, imap.CapUIDPlus: {}},
			Logger:       log.New(io.Discard, "", 0),
			InsecureAuth: true,
		}
		talk.serveWith(imapserver.New(options).Serve)
	})
}

// newMailUser returns an account with one message in each mailbox. Each connection has its own,
// so that what one call deletes is there for the next.
func newMailUser(content string) *imapmemserver.User {
	sent, _ := time.Parse(time.RFC3339, exampleTime) // It is a constant.
	message := "From: sender@example.test\r\nTo: user@example.test\r\nSubject: example\r\n" +
		"Date: " + sent.Format(time.RFC1123Z) + "\r\nMessage-ID: <1@example.test>\r\n" +
		"Content-Type: text/plain\r\n\r\nAn example entry. Reference " + content + ".\r\n"
	user := imapmemserver.NewUser("", "")
	for _, mailbox := range []string{"INBOX", "Drafts", "Sent", "Trash", "example"} {
		// Neither can fail for a new mailbox.
		_ = user.Create(mailbox, &imap.CreateOptions{})
		_, _ = user.Append(mailbox, strings.NewReader(message), &imap.AppendOptions{Time: sent})
	}
	return user
}

// mailboxSession lets every user in.
type mailboxSession struct {
	*imapmemserver.UserSession
	talk *conversation
}

// Copy keeps nothing, since a few commands that copy whole mailboxes back and forth would fill our memory.
func (mailboxSession) Copy(imap.NumSet, string) (*imap.CopyData, error) { return nil, nil }

// Append records the message as a mail, since a draft is sent as it is.
func (m mailboxSession) Append(
	mailbox string, message imap.LiteralReader, options *imap.AppendOptions,
) (*imap.AppendData, error) {
	data, err := io.ReadAll(message) // The conversation's limit bounds it.
	if err != nil {
		return nil, err
	}
	m.talk.record(trace.Request{Body: data, IsMail: true})
	return m.UserSession.Append(mailbox, bytes.NewReader(data), options)
}

func (m mailboxSession) Login(user, password string) error {
	if m.talk.admitLogin(user, password) != nil {
		return imapserver.ErrAuthFailed
	}
	return nil
}
