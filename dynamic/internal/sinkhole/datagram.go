package sinkhole

import (
	"errors"
	"net"
	"time"

	"golang.org/x/net/ipv4"

	"github.com/mcpscan/mcpscan/internal/trace"
)

// ServeDatagrams records what arrives on conn, and answers DNS queries. It returns
// at once, and Close closes conn.
func (s *Sinkhole) ServeDatagrams(conn *net.UDPConn) {
	_ = ipv4.NewPacketConn(conn).SetControlMessage(ipv4.FlagDst, true) // without it, conn's own address stands in
	stampArrivals(conn)
	own, port, _ := net.SplitHostPort(conn.LocalAddr().String())
	s.own(conn, func() {
		packet, control := make([]byte, 1<<16), make([]byte, 256)
		for {
			n, controlSize, _, from, err := conn.ReadMsgUDP(packet, control)
			if errors.Is(err, net.ErrClosed) || err != nil && s.isClosed() {
				return
			} else if err != nil {
				time.Sleep(rawWait)
				continue
			}
			r := trace.Request{Time: arrival(control[:controlSize]), Host: own, Datagram: true}
			if to := new(ipv4.ControlMessage); to.Parse(control[:controlSize]) == nil && to.Dst != nil {
				r.Host = to.Dst.String()
			}
			r.Addr = net.JoinHostPort(r.Host, port)
			if answer := s.resolve(packet[:n], r); answer != nil {
				_, _ = conn.WriteTo(answer, from) // the asker may be gone
			}
		}
	})
}
