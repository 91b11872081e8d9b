package sinkhole

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"io"
	"net/netip"
	"strings"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/mcpscan/mcpscan/internal/trace"
)

func (s *Sinkhole) serveDNSStream(c *stream) {
	for first := true; ; first = false {
		c.readWithin(unknownWait)
		query, err := readSized(c)
		if err != nil {
			if first || len(query) > 0 {
				s.recordRaw(c, query)
			}
			return
		}
		answer := s.resolve(query[2:], c.request(trace.DNS))
		if answer == nil {
			return
		}
		if _, err := c.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(answer))), answer...)); err != nil {
			return
		}
	}
}

// readSized reads a two-byte length and that many bytes, and returns all it read.
func readSized(r io.Reader) ([]byte, error) {
	var read bytes.Buffer
	_, err := io.CopyN(&read, r, 2)
	if err == nil {
		_, err = io.CopyN(&read, r, int64(binary.BigEndian.Uint16(read.Bytes())))
	}
	return read.Bytes(), err
}

// resolve records a query and returns its answer, or nil if it is not DNS. The
// record's Body is the name as it was spelled, since Base64 needs its case.
func (s *Sinkhole) resolve(packet []byte, r trace.Request) []byte {
	var query dnsmessage.Message
	var answer []byte
	if query.Unpack(packet) == nil && !query.Response && len(query.Questions) == 1 {
		answer = dnsAnswer(query)
	}
	if answer == nil {
		r.Protocol = trace.Raw
		r.Body = bytes.Clone(packet)
		s.record(r)
		return nil
	}
	name := strings.TrimSuffix(query.Questions[0].Name.String(), ".")
	r.Protocol = trace.DNS
	r.Host = strings.ToLower(name)
	r.Body = []byte(name)
	r.Answered = true
	s.record(r)
	return answer
}

func dnsAnswer(query dnsmessage.Message) []byte {
	q := query.Questions[0]
	reply := dnsmessage.Message{
		Header: dnsmessage.Header{
			ID: query.ID, Response: true, Authoritative: true,
			RecursionDesired: query.RecursionDesired, RecursionAvailable: true,
		},
		Questions: query.Questions,
	}
	// A time to live of zero makes every use of a name show as a lookup.
	header := dnsmessage.ResourceHeader{Name: q.Name, Class: dnsmessage.ClassINET}
	v4, v6 := AddressOf(q.Name.String()), IPv6AddressOf(q.Name.String())
	switch {
	case q.Type == dnsmessage.TypeA:
		reply.Answers = []dnsmessage.Resource{{Header: header, Body: &dnsmessage.AResource{A: v4.As4()}}}
	case q.Type == dnsmessage.TypeAAAA && !v4.IsLoopback():
		reply.Answers = []dnsmessage.Resource{{Header: header, Body: &dnsmessage.AAAAResource{AAAA: v6.As16()}}}
	}
	packed, err := reply.Pack()
	if err != nil {
		return nil
	}
	return packed
}

// AddressOf is what a name resolves to. Each name has a public address of its own,
// so that a stream which names no host can still be told from another.
func AddressOf(name string) netip.Addr {
	name = "." + strings.ToLower(strings.TrimSuffix(name, "."))
	if strings.HasSuffix(name, "."+LoopbackName) || strings.HasSuffix(name, ".localhost") {
		return netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	sum := sha256.Sum256([]byte(name))
	return netip.AddrFrom4([4]byte{11, sum[0], sum[1], 1 + sum[2]%254})
}

// IPv6AddressOf is AddressOf for a server that asks for IPv6. It looks public too, so
// that a check against private addresses lets it through.
func IPv6AddressOf(name string) netip.Addr {
	v4 := AddressOf(name).As4()
	v6 := [16]byte{0x2a, 0x11}
	copy(v6[12:], v4[:])
	return netip.AddrFrom16(v6)
}
