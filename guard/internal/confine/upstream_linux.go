package confine

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/proxy"
)

const dialTimeout = 30 * time.Second

func proxyOf(env []string) func(*url.URL) (*url.URL, error) {
	config := httpproxy.Config{
		HTTPProxy:  getenv(env, "http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"),
		HTTPSProxy: getenv(env, "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"),
		NoProxy:    getenv(env, "no_proxy", "NO_PROXY"),
	}
	return config.ProxyFunc()
}

// serverEnv leaves out the proxy, which the relay uses on the server's behalf: a
// server that could reach it could reach any host. The private /tmp is the temporary directory.
func serverEnv(env []string) (out []string) {
	for _, entry := range env {
		name, _, _ := strings.Cut(entry, "=")
		if name == "TMPDIR" {
			out = append(out, "TMPDIR=/tmp")
		} else if !slices.Contains([]string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"}, strings.ToUpper(name)) {
			out = append(out, entry)
		}
	}
	return out
}

// proxyFor returns the user's proxy for a host, if there is one. Only the web's
// ports have one.
func (r *relay) proxyFor(host string, port int) *url.URL {
	scheme := map[int]string{80: "http", 443: "https"}[port]
	via, _ := r.proxy(&url.URL{Scheme: scheme, Host: net.JoinHostPort(host, strconv.Itoa(port))})
	return via
}

// sender passes on what a client has sent, and then the rest.
type sender func(first []byte, rest io.Reader) error

func directSender(far net.Conn) sender {
	return func(first []byte, rest io.Reader) error {
		_, err := io.Copy(far, io.MultiReader(bytes.NewReader(first), rest))
		return err
	}
}

func (r *relay) dial(d destination, port int, h hello) (far net.Conn, send sender, err error) {
	// The server's last words may be sent after it has ended.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.ctx), dialTimeout)
	defer cancel()
	host := d.real.String()
	if slices.Contains(d.names, h.name) {
		host = h.name
	} else if i := slices.IndexFunc(d.names, func(name string) bool { return r.access.Reaches(name, port) }); i >= 0 {
		host = d.names[i]
	}
	target, via := net.JoinHostPort(host, strconv.Itoa(port)), r.proxyFor(host, port)
	switch {
	case via == nil && !d.real.IsValid():
		return nil, nil, errors.New("the name has no address")
	case via == nil:
		far, err = new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(d.real.String(), strconv.Itoa(port)))
		return far, directSender(far), err
	case strings.HasPrefix(via.Scheme, "socks"):
		socks, err := proxy.FromURL(via, &net.Dialer{Timeout: dialTimeout})
		if err == nil {
			far, err = socks.Dial("tcp", target)
		}
		return far, directSender(far), err
	case via.Scheme == "https":
		far, err = new(tls.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(via.Hostname(), cmp.Or(via.Port(), "443")))
	default:
		far, err = new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(via.Hostname(), cmp.Or(via.Port(), "80")))
	}
	if err != nil {
		return nil, nil, err
	}
	header := http.Header{}
	if via.User != nil {
		password, _ := via.User.Password()
		login := via.User.Username() + ":" + password
		header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(login)))
	}
	if h.http && port == 80 { // Many proxies tunnel to 443 only.
		return far, forwarding(far, strings.TrimSuffix(target, ":80"), header), nil
	}
	if err := tunnel(far, target, header); err != nil {
		_ = far.Close()
		return nil, nil, err
	}
	return far, directSender(far), nil
}

func tunnel(far net.Conn, target string, header http.Header) error {
	_ = far.SetDeadline(time.Now().Add(dialTimeout))
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: target}, Host: target, Header: header}
	if err := request.Write(far); err != nil {
		return err
	}
	// On the web the client speaks first, so nothing follows the answer yet.
	response, err := http.ReadResponse(bufio.NewReader(far), request)
	if err != nil {
		return err
	} else if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the proxy answered %s", response.Status)
	}
	return far.SetDeadline(time.Time{})
}

// forwarding rewrites each request for a proxy, and addresses it to the one host.
func forwarding(far net.Conn, host string, header http.Header) sender {
	return func(first []byte, rest io.Reader) error {
		in := bufio.NewReader(io.MultiReader(bytes.NewReader(first), rest))
		for {
			request, err := http.ReadRequest(in)
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			} else if request.Method == http.MethodConnect || request.URL.Opaque != "" {
				return errors.New("not a request for this host")
			}
			request.URL.Scheme, request.URL.Host, request.Host = "http", host, host
			maps.Copy(request.Header, header)
			if err := request.WriteProxy(far); err != nil {
				return err
			}
		}
	}
}
