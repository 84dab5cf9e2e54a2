package certificate

import (
	"cmp"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

const maxCommonName = 64

var usages = map[string]x509.ExtKeyUsage{"server": x509.ExtKeyUsageServerAuth, "client": x509.ExtKeyUsageClientAuth}

// profile returns the part of a certificate that the settings alone decide.
func profile(spec v1alpha1.Certificate) (*x509.Certificate, error) {
	c := &x509.Certificate{
		Subject:  pkix.Name{CommonName: strings.TrimSpace(spec.CommonName), Organization: spec.Organizations},
		KeyUsage: x509.KeyUsageDigitalSignature, BasicConstraintsValid: true, IsCA: spec.IsCA,
	}
	if err := addNames(c, spec); err != nil {
		return nil, err
	}
	switch first := names(c); {
	case c.Subject.CommonName != "":
	case spec.IsCA:
		return nil, errors.New("a CA needs a commonName")
	case len(first) == 0:
		return nil, errors.New("needs a name; set commonName, dnsNames, ipAddresses or uris")
	default:
		c.Subject.CommonName = first[0][:min(len(first[0]), maxCommonName)]
	}

	wanted := spec.Usages
	if spec.IsCA {
		c.KeyUsage |= x509.KeyUsageCertSign | x509.KeyUsageCRLSign
	} else if len(wanted) == 0 {
		wanted = []string{"server", "client"}
	}
	for _, name := range set(wanted) {
		usage, known := usages[name]
		if !known {
			return nil, fmt.Errorf("usages: %q is neither server nor client", name)
		}
		c.ExtKeyUsage = append(c.ExtKeyUsage, usage)
	}
	// Clients no longer look for a server's name in its subject.
	if name := c.Subject.CommonName; !spec.IsCA && len(names(c)) == 0 && slices.Contains(wanted, "server") &&
		addNames(c, v1alpha1.Certificate{IPAddresses: []string{name}}) != nil {
		_ = addNames(c, v1alpha1.Certificate{DNSNames: []string{name}}) // It need not be a host name.
	}
	return c, nil
}

func addNames(c *x509.Certificate, spec v1alpha1.Certificate) error {
	for _, typed := range spec.DNSNames {
		name := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(typed)), ".")
		if net.ParseIP(name) != nil {
			return fmt.Errorf("dnsNames: %q is an address; list it under ipAddresses", typed)
		}
		if len(validation.IsDNS1123Subdomain(strings.TrimPrefix(name, "*."))) > 0 {
			return fmt.Errorf("dnsNames: %q is not a host name; give one name to an item, in ASCII, with no scheme or port", typed)
		}
		if !slices.Contains(c.DNSNames, name) {
			c.DNSNames = append(c.DNSNames, name)
		}
	}
	for _, typed := range spec.IPAddresses {
		ip := net.ParseIP(strings.TrimSpace(typed))
		if ip == nil {
			return fmt.Errorf("ipAddresses: %q is not an IP address", typed)
		}
		c.IPAddresses = append(c.IPAddresses, ip)
	}
	for _, typed := range spec.URIs {
		uri, err := url.Parse(strings.TrimSpace(typed))
		if err != nil || uri.Scheme == "" || strings.ContainsFunc(typed, func(r rune) bool { return r > unicode.MaxASCII }) {
			return fmt.Errorf("uris: %q is not an absolute URI in ASCII", typed)
		}
		c.URIs = append(c.URIs, uri)
	}
	return nil
}

// names returns a certificate's alternative names.
func names(c *x509.Certificate) []string {
	list := slices.Concat(c.DNSNames, c.EmailAddresses)
	for _, ip := range c.IPAddresses {
		list = append(list, ip.String())
	}
	for _, uri := range c.URIs {
		list = append(list, uri.String())
	}
	return list
}

func set[T cmp.Ordered](list []T) []T { return slices.Compact(slices.Sorted(slices.Values(list))) }

func differ[T cmp.Ordered](a, b []T) bool { return !slices.Equal(set(a), set(b)) }
