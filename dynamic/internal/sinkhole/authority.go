package sinkhole

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"sync"
	"time"
)

const maxLeaves = 1024

// Authority is a certificate authority whose key never leaves memory. Sinkholes
// may share one.
type Authority struct {
	root         *x509.Certificate
	key, leafKey *ecdsa.PrivateKey

	mu     sync.Mutex
	leaves map[string]tls.Certificate
}

// NewAuthority makes an authority for one scan.
func NewAuthority() (*Authority, error) {
	key, keyErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	leafKey, leafErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err := cmp.Or(keyErr, leafErr); err != nil {
		return nil, fmt.Errorf("making the sinkhole's key: %w", err)
	}
	a := &Authority{key: key, leafKey: leafKey, leaves: map[string]tls.Certificate{}}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "Sandbox Root CA"},
		NotBefore:             time.Now().AddDate(0, 0, -1),
		NotAfter:              time.Now().AddDate(0, 0, 90),
		KeyUsage:              x509.KeyUsageCertSign | x509.KeyUsageCRLSign,
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &a.key.PublicKey, a.key)
	if err == nil {
		a.root, err = x509.ParseCertificate(der)
	}
	if err != nil {
		return nil, fmt.Errorf("making the sinkhole's certificate: %w", err)
	}
	return a, nil
}

// PEM returns the certificate that sandboxed programs must trust.
func (a *Authority) PEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.root.Raw})
}

// leaf returns a certificate for a host name or an IP address.
func (a *Authority) leaf(host string) (tls.Certificate, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if leaf, ok := a.leaves[host]; ok {
		return leaf, nil
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{Organization: []string{"Sandbox"}},
		NotBefore:             a.root.NotBefore,
		NotAfter:              a.root.NotAfter,
		KeyUsage:              x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		BasicConstraintsValid: true,
	}
	if ip := net.ParseIP(host); ip != nil {
		template.IPAddresses = []net.IP{ip}
	} else {
		template.DNSNames = []string{host}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, a.root, &a.leafKey.PublicKey, a.key)
	if err != nil {
		return tls.Certificate{}, err
	}
	leaf := tls.Certificate{Certificate: [][]byte{der}, PrivateKey: a.leafKey}
	const longestName = 253
	if len(a.leaves) < maxLeaves && len(host) <= longestName {
		a.leaves[host] = leaf
	}
	return leaf, nil
}
