package writer

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// ErrStale means that what was read was, or may have been, out of date.
var ErrStale = errors.New("the cluster changed since it was read")

// refuser matches the openings of the API server's messages that name who
// refused. What follows is a webhook's or a policy's own text.
var refuser = regexp.MustCompile(`^(?:[sS]ecrets? "[-.a-z0-9]+" is (?:forbidden|invalid): |Internal error occurred: )?(?:: )?(` +
	`admission webhook "[-.a-z0-9]+" denied the request|` +
	`failed calling webhook "[-.a-z0-9]+"|` +
	`ValidatingAdmissionPolicy '[-.a-z0-9]+'|` +
	`exceeded quota: [-.a-z0-9]+|` +
	`User "[-.:@\w]+" cannot \w+ resource "secrets")`)

// SecretError stands in for the error of a request about a Secret. The original is
// dropped, not wrapped, because admission and validation quote what they refuse.
func SecretError(verb, secret string, err error) error {
	switch {
	case err == nil:
		return nil
	case LostRace(err):
		return fmt.Errorf("%w: cannot %s Secret %q", ErrStale, verb, secret)
	}
	return fmt.Errorf("cannot %s Secret %q: %s", verb, secret, SafeCause(err))
}

// policyError is SecretError for a write that an admission policy may refuse for want of a label. field is where labels are set.
func policyError(verb, secret, field string, err error) error {
	safe := SecretError(verb, secret, err)
	if safe != nil && admission.MatchString(safe.Error()) {
		return fmt.Errorf("%w; if the policy demands a label, set it in %s", safe, field)
	}
	return safe
}

var admission = regexp.MustCompile(`denied the request|ValidatingAdmissionPolicy`)

// LostRace reports whether a conditional write met another state than it expected.
func LostRace(err error) bool {
	var status *apierrors.StatusError
	if !errors.As(err, &status) || refuser.MatchString(status.ErrStatus.Message) {
		return false
	}
	if apierrors.IsInvalid(err) && status.ErrStatus.Details != nil {
		for _, cause := range status.ErrStatus.Details.Causes {
			if cause.Field == "metadata.uid" {
				return true
			}
		}
	}
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err)
}

// SafeCause describes an error without the text of a reply.
func SafeCause(err error) string {
	var status *apierrors.StatusError
	var network *net.OpError
	switch {
	case errors.As(err, &network):
		return network.Error()
	case errors.Is(err, context.DeadlineExceeded):
		return "the API server did not answer in time"
	case !errors.As(err, &status):
		return "no valid reply from the API server"
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		return "the namespace is being deleted"
	}
	cause := http.StatusText(int(status.ErrStatus.Code))
	if match := refuser.FindStringSubmatch(status.ErrStatus.Message); match != nil {
		cause += ": " + match[1]
	}
	return cause + " (the full reply may quote a value and is withheld; the API server's audit log has it)"
}

// ObjectError classifies the error of a write to a GeneratedSecret, which holds no secret.
func ObjectError(err error) error {
	if LostRace(err) {
		return fmt.Errorf("%w: %w", ErrStale, err)
	}
	return err
}
