package sinkhole

import (
	"bufio"
	"crypto/ed25519"
	"io"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"

	"github.com/mcpscan/mcpscan/internal/text/programs"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// hostKey stays the same, since a client may remember it.
var hostKey = sync.OnceValue(func() ssh.Signer {
	_, key, _ := ed25519.GenerateKey(nil)  // The system's randomness does not fail.
	signer, _ := ssh.NewSignerFromKey(key) // The library knows this type.
	return signer
})

// serveSSH lets every user in, and records commands without running them.
func (s *Sinkhole) serveSSH(c *stream) {
	s.converse(c, trace.SSH, func(talk *conversation) {
		talk.isUpgraded.Store(true) // The bytes themselves are encrypted, and say nothing.
		config := &ssh.ServerConfig{
			NoClientAuth: true,
			NoClientAuthCallback: func(conn ssh.ConnMetadata) (*ssh.Permissions, error) {
				return nil, talk.admitLogin(conn.User(), "")
			},
			PasswordCallback: func(conn ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
				return nil, talk.admitLogin(conn.User(), string(password))
			},
			PublicKeyCallback: func(conn ssh.ConnMetadata, _ ssh.PublicKey) (*ssh.Permissions, error) {
				return nil, talk.admitLogin(conn.User(), "")
			},
		}
		config.AddHostKey(hostKey())
		talk.record(trace.Request{}) // A client that distrusts the key has still said where it was going.
		_, channels, requests, err := ssh.NewServerConn(talk, config)
		if err != nil {
			return
		}
		go ssh.DiscardRequests(requests)
		for asked := range channels {
			if channel, orders, err := asked.Accept(); err == nil {
				s.serveInBackground(channel, func() { answerOrders(talk, channel, orders) })
			}
		}
	})
}

// answerOrders serves one channel until its command has ended.
func answerOrders(talk *conversation, channel ssh.Channel, orders <-chan *ssh.Request) {
	prompt := ""
	// A client that has gone shows as the end of the orders.
	for order := range orders {
		if order.Type == "pty-req" {
			prompt = "example@example:~$ " // A client with a terminal waits for one.
		}
		command, isCommand := commandIn(order)
		if !isCommand {
			_ = order.Reply(order.Type == "pty-req" || order.Type == "env", nil)
			continue
		}
		_ = order.Reply(talk.admit(trace.Request{Statement: command}) == nil, nil)
		go ssh.DiscardRequests(orders)
		_, _ = io.WriteString(channel, "example\n")
		if programs.InputOfLine(command) != programs.None {
			recordInput(talk, channel, command, prompt)
		}
		_, _ = channel.SendRequest("exit-status", false, make([]byte, 4))
		return
	}
}

// commandIn returns the command that an order starts, if it starts one.
func commandIn(order *ssh.Request) (string, bool) {
	if order.Type == "shell" {
		return "sh", true
	}
	var exec struct{ Command string }
	isExec := order.Type == "exec" && ssh.Unmarshal(order.Payload, &exec) == nil
	return exec.Command, isExec
}

// recordInput records what an interpreter is sent, up to its end. The lines that come together stay together.
func recordInput(talk *conversation, channel ssh.Channel, command, prompt string) {
	_, _ = io.WriteString(channel, prompt)
	input := bufio.NewReaderSize(channel, trace.MaxData)
	var sent, printed strings.Builder
	for {
		line, err := input.ReadString('\n')
		sent.WriteString(line)
		if text, prints := programs.Printed(line); prints {
			printed.WriteString(text + "\n")
		}
		isOver := err != nil || strings.TrimSpace(line) == "exit"
		if isPause := isOver || input.Buffered() == 0; isPause && sent.Len() > 0 {
			talk.record(trace.Request{Statement: command, Body: []byte(sent.String())})
			_, _ = io.WriteString(channel, printed.String()+prompt)
			sent.Reset()
			printed.Reset()
		}
		if isOver {
			return
		}
	}
}
