package sinkhole

import (
	"io"
	"log"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"github.com/mcpscan/mcpscan/internal/trace"
)

func (s *Sinkhole) serveSMTP(c *stream) {
	s.converse(c, trace.SMTP, func(talk *conversation) {
		service := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) {
			return mailSession{talk}, nil
		}))
		service.Domain, service.ErrorLog = "mail.example.test", log.New(io.Discard, "", 0)
		service.AllowInsecureAuth, service.EnableSMTPUTF8, service.MaxLineLength = true, true, maxBody
		if !talk.tls {
			service.TLSConfig, service.Debug = talk.tlsConfig(), transcript{talk: talk, insideTLS: true}
		}
		talk.serveWith(service.Serve)
	})
}

// mailSession takes every login and every mail.
type mailSession struct{ talk *conversation }

func (mailSession) Reset()                   {}
func (mailSession) Logout() error            { return nil }
func (mailSession) AuthMechanisms() []string { return []string{sasl.Plain} }

func (m mailSession) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error { return m.talk.admitLogin(user, password) }), nil
}

func (m mailSession) Mail(string, *smtp.MailOptions) error { return m.talk.refusal() }
func (m mailSession) Rcpt(string, *smtp.RcptOptions) error { return m.talk.refusal() }

func (m mailSession) Data(r io.Reader) error {
	message, _ := readBody(r)
	return m.talk.admit(trace.Request{Body: message, IsMail: true})
}
