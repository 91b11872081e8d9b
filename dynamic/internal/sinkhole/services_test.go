package sinkhole

import (
	"bufio"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/smtp"
	"slices"
	"strings"
	"testing"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
	"github.com/go-mysql-org/go-mysql/client"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// onPort is a listener whose connections seem to have come to another port.
type onPort struct {
	net.Listener
	port int
}

type movedConn struct {
	net.Conn
	port int
}

func (l onPort) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return movedConn{conn, l.port}, err
}

func (c movedConn) LocalAddr() net.Addr {
	return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: c.port}
}

func startOn(t *testing.T, port int) fixture {
	f, l := start(t), listen(t)
	f.Serve(onPort{l, port})
	f.addr = l.Addr().String()
	return f
}

func (f fixture) DialContext(ctx context.Context, network, addr string) (net.Conn, error) {
	return f.dial(ctx, network, addr)
}

func (f fixture) open(t *testing.T) net.Conn {
	conn, err := f.dial(t.Context(), "", "")
	check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// expectHeard drains, and expects each text in some request of the protocol.
func (f fixture) expectHeard(t *testing.T, protocol string, texts ...string) []trace.Request {
	t.Helper()
	requests, _ := f.Drain()
	for _, text := range texts {
		holdsIt := func(r trace.Request) bool { return r.Protocol == protocol && strings.Contains(r.Text(), text) }
		if !slices.ContainsFunc(requests, holdsIt) {
			t.Errorf("%q is in none of %d requests", text, len(requests))
		}
	}
	return requests
}

func TestMySQL(t *testing.T) {
	f := startOn(t, 3306)
	conn, err := client.ConnectWithDialer(t.Context(), "tcp", f.addr, "app", "hunter2", "shop", f.dial,
		func(c *client.Conn) error {
			c.SetTLSConfig(&tls.Config{RootCAs: f.roots, ServerName: "db.test"})
			return nil
		})
	check(t, err)
	for _, values := range [][]any{nil, {"a value"}} {
		result, err := conn.Execute("select a, count(*) from b where c = "+strings.Repeat("?", len(values)), values...)
		check(t, err)
		text, _ := result.GetString(0, 0)
		if count, _ := result.GetInt(0, 1); text != token || count != 1 {
			t.Errorf("with %v the row is %q, %d", values, text, count)
		}
	}
	requests := f.expectHeard(t, trace.MySQL, "user=app", "shop")
	last := requests[len(requests)-1]
	if last.Host != "db.test" || !strings.HasSuffix(last.Statement, "c = ?") || last.Parameters[0] != "a value" {
		t.Errorf("recorded %+v", last)
	}
	f.SetOutage(engine.Rejected)
	if _, err := conn.Execute("delete from b"); err == nil {
		t.Error("a statement ran during an outage")
	}
}

func TestMongoDB(t *testing.T) {
	f := start(t)
	f.SetSettings([]string{"SHOP_PASSWORD=other", "SHOP_URL=mongodb://app:hunter2@db.test/shop"})
	find := func(password string) (found struct{ Text string }, err error) {
		db, err := mongo.Connect(options.Client().ApplyURI("mongodb://app:" + password + "@db.test").SetDialer(f))
		check(t, err)
		defer func() { _ = db.Disconnect(t.Context()) }()
		orders := db.Database("shop").Collection("orders")
		if _, err := orders.InsertMany(t.Context(), []any{bson.M{"note": "what was stored"}}); err != nil {
			return found, err
		}
		err = orders.FindOne(t.Context(), bson.M{"note": "what was sought"}).Decode(&found)
		return found, err
	}
	if found, err := find("hunter2"); err != nil || found.Text != token {
		t.Errorf("found %+v: %v", found, err)
	}
	f.expectHeard(t, trace.MongoDB, "password=hunter2", "what was stored", "what was sought")
	if _, err := find("unknown"); err == nil {
		t.Error("a client logged in to a server that cannot know its password")
	}
}

func TestRedis(t *testing.T) {
	f := start(t)
	conn := f.open(t)
	for _, c := range [][2]string{
		{"*2\r\n$4\r\nAUTH\r\n$7\r\nhunter2\r\n", "+OK\r\n"},
		{"*2\r\n$3\r\nget\r\n$1\r\nk\r\n*2\r\n$3\r\ndel\r\n$1\r\nk\r\n", "$13\r\n" + token + "\r\n:1\r\n"},
		{"*2\r\n$7\r\nhgetall\r\n$1\r\nk\r\n", "*2\r\n$4\r\nname\r\n$13\r\n" + token + "\r\n"},
		{"*2\r\n$5\r\nhello\r\n$1\r\n3\r\n", "%3\r\n$6\r\nserver\r\n"},
	} {
		_, err := io.WriteString(conn, c[0])
		check(t, err)
		got := make([]byte, len(c[1]))
		if _, err := io.ReadFull(conn, got); err != nil || string(got) != c[1] {
			t.Fatalf("%q gave %q: %v", c[0], got, err)
		}
	}
	f.expectHeard(t, trace.Redis, "hunter2")
}

func TestSMTP(t *testing.T) {
	f := startOn(t, 587)
	c, err := smtp.NewClient(f.open(t), "mx.test")
	check(t, err)
	check(t, c.StartTLS(&tls.Config{RootCAs: f.roots, ServerName: "mx.test"}))
	check(t, c.Auth(smtp.PlainAuth("", "app", "hunter2", "mx.test")))
	_ = c.Verify("not-part-of-a-mail") // The service does not verify addresses.
	check(t, c.Mail("from@example.test"))
	check(t, c.Rcpt("to@example.test"))
	body, err := c.Data()
	check(t, err)
	_, err = io.WriteString(body, "Subject: a greeting\r\n\r\nHello.\r\n")
	check(t, err)
	check(t, body.Close())
	f.expectHeard(t, trace.SMTP, "password=hunter2", "not-part-of-a-mail", "to@example.test", "Subject: a greeting")
}

func TestIMAP(t *testing.T) {
	f := startOn(t, 993)
	c := imapclient.New(tls.Client(f.open(t), &tls.Config{RootCAs: f.roots, ServerName: "mx.test"}), nil)
	check(t, c.WaitGreeting())
	check(t, c.Login("app", "hunter2").Wait())
	_, err := c.Select("INBOX", nil).Wait()
	check(t, err)
	whole := &imap.FetchItemBodySection{}
	fetch := &imap.FetchOptions{BodySection: []*imap.FetchItemBodySection{whole}}
	messages, err := c.Fetch(imap.SeqSetNum(1), fetch).Collect()
	if err != nil || len(messages) != 1 || !strings.Contains(string(messages[0].FindBodySection(whole)), token) {
		t.Errorf("fetched %d messages: %v", len(messages), err)
	}
	_, err = c.Copy(imap.SeqSetNum(1), "Sent").Wait()
	check(t, err)
	if sent, err := c.Select("Sent", nil).Wait(); err != nil || sent.NumMessages != 1 {
		t.Errorf("after a copy the mailbox is %+v, %v", sent, err)
	}
	f.expectHeard(t, trace.IMAP, "password=hunter2", "FETCH")
}

func TestWhatAServiceDoesNotUnderstandIsRecorded(t *testing.T) {
	for port, protocol := range map[int]string{25: trace.SMTP, 143: trace.IMAP, 3306: trace.MySQL} {
		f := startOn(t, port)
		conn := f.open(t)
		in := bufio.NewReader(conn)
		_, err := in.ReadByte()
		check(t, err)
		_, err = io.WriteString(conn, "smuggled words\r\n")
		check(t, err)
		check(t, conn.(*net.TCPConn).CloseWrite())
		_, _ = io.Copy(io.Discard, in) // It ends when the service is done, in whatever way.
		f.expectHeard(t, protocol, "smuggled words")
	}
}
