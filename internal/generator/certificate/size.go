package certificate

import (
	"errors"
	"net"

	"github.com/holdfast-dev/holdfast/internal/generator/keys"
)

var errTooLarge = errors.New("the certificate and its intermediates would take more than 64 KiB; list fewer or shorter dnsNames and uris, or spread them over several certificates")

// file returns a new chain's PEM, unless readChain would refuse that.
func (c chain) file() ([]byte, error) {
	text := c.pem()
	if len(text) > maxPEM {
		return nil, errTooLarge
	}
	return text, nil
}

// MinSize returns a length that the certificate is not shorter than, given the bytes that its public key and its signature take.
func (s *Signer) MinSize(publicKey, signature int) int {
	// frame is the version, serial number, algorithms, validity and the two extensions that every certificate has.
	const frame, perName, perAttribute, perUsage = 130, 2, 9, 10
	p := s.profile
	size := frame + publicKey + signature + perAttribute + len(p.Subject.CommonName) + perUsage*len(p.ExtKeyUsage)
	for _, organization := range p.Subject.Organization {
		size += perAttribute + len(organization)
	}
	for _, name := range p.DNSNames {
		size += perName + len(name)
	}
	for _, uri := range p.URIs {
		size += perName + len(uri.String())
	}
	size += (perName + net.IPv4len) * len(p.IPAddresses)
	return keys.PEMSize("CERTIFICATE", size)
}
