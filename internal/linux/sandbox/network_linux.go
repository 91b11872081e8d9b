package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// BuildNetwork checks that the namespace has no link out, and then makes every
// IPv4 address one of its own, so that whatever is dialled stays inside.
func BuildNetwork(address string) error {
	links, err := netlink.LinkList()
	if err != nil {
		return fmt.Errorf("list network links: %w", err)
	}
	var loopback netlink.Link
	for _, l := range links {
		if l.Attrs().Flags&net.FlagLoopback != 0 {
			loopback = l
		} else if l.Attrs().Flags&net.FlagUp != 0 {
			return fmt.Errorf("the network namespace has a link out: %s", l.Attrs().Name)
		}
	}
	if loopback == nil {
		return fmt.Errorf("the network namespace has no loopback device")
	}
	if err := netlink.LinkSetUp(loopback); err != nil {
		return fmt.Errorf("bring loopback up: %w", err)
	}
	if address == "" {
		return nil
	}
	held := &netlink.Addr{IPNet: &net.IPNet{IP: net.ParseIP(address), Mask: net.CIDRMask(32, 32)}}
	if err := netlink.AddrAdd(loopback, held); err != nil {
		return fmt.Errorf("add the sinkhole's address: %w", err)
	}
	everything := &net.IPNet{IP: net.IPv4zero, Mask: net.CIDRMask(0, 32)}
	route := &netlink.Route{
		LinkIndex: loopback.Attrs().Index,
		Dst:       everything,
		Type:      unix.RTN_LOCAL,
		Table:     unix.RT_TABLE_LOCAL,
		Scope:     netlink.SCOPE_HOST,
	}
	if err := netlink.RouteAdd(route); err != nil {
		return fmt.Errorf("route every address to the sinkhole: %w", err)
	}
	return openLowPorts()
}

// openLowPorts lets the namespace's programs listen on ports below 1024. A container's
// /proc/sys is read-only, and there only mcpscan can, as the owner of the namespace.
func openLowPorts() error {
	err := os.WriteFile("/proc/sys/net/ipv4/ip_unprivileged_port_start", []byte("0"), 0)
	if errors.Is(err, unix.EROFS) {
		return nil
	}
	return err
}

// routeIPv6 makes every IPv6 address one of the namespace's own too.
func routeIPv6() error {
	loopback, err := netlink.LinkByName("lo")
	if err != nil {
		return err
	}
	return netlink.RouteAdd(&netlink.Route{
		LinkIndex: loopback.Attrs().Index,
		Dst:       &net.IPNet{IP: net.IPv6zero, Mask: net.CIDRMask(0, 128)},
		Type:      unix.RTN_LOCAL,
		Table:     unix.RT_TABLE_LOCAL,
	})
}
