package native

import (
	"crypto/sha1"
	"encoding/binary"
	"encoding/pem"
	"slices"
)

// trustStore is where Java is told to find the sinkhole's authority. It reads no PEM file.
const trustStore = "/etc/ssl/certs/java/cacerts"

// javaKeyStore returns a JKS file that trusts one certificate. Java checks its digest only when given a password.
func javaKeyStore(ca []byte) []byte {
	const (
		header             = "\xfe\xed\xfe\xed" + "\x00\x00\x00\x02" + "\x00\x00\x00\x01"
		trustedCertificate = "\x00\x00\x00\x02" + "\x00\x02ca" + "\x00\x00\x00\x00\x00\x00\x00\x00" + "\x00\x05X.509"
	)
	certificate, _ := pem.Decode(ca)
	if certificate == nil {
		return nil
	}
	length := binary.BigEndian.AppendUint32(nil, uint32(len(certificate.Bytes)))
	return slices.Concat([]byte(header+trustedCertificate), length, certificate.Bytes, make([]byte, sha1.Size))
}
