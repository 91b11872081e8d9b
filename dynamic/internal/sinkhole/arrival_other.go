//go:build !linux

package sinkhole

import (
	"net"

	"github.com/mcpscan/mcpscan/internal/trace"
)

func stampArrivals(*net.UDPConn) {}

func arrival([]byte) trace.Time { return trace.Now() }
