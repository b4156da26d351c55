package neutron

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"unicode"

	"github.com/gophercloud/gophercloud/v2"
)

// A Fault is a class of failure. Callers choose what to do by it, with errors.Is.
type Fault string //nolint:errname // It names a class of errors.

func (f Fault) Error() string { return string(f) }

// The faults.
const (
	// ErrUnanswered means that no sound answer came. The request may have been
	// carried out, or may be yet.
	ErrUnanswered Fault = "unanswered"
	// ErrUnavailable means that the request was not carried out, for no reason of its own.
	ErrUnavailable Fault = "unavailable"
	// ErrUnauthorized means that the credentials do not work.
	ErrUnauthorized Fault = "unauthorized"
	// ErrInternal is Neutron's own 500, which some requests always cause.
	ErrInternal Fault = "internal error"
	// ErrNotFound is Neutron's own word that a resource is missing, never any other 404.
	ErrNotFound Fault = "not found"
	// ErrExists means that Neutron has the rule already.
	ErrExists Fault = "exists"
	// ErrInUse means that something uses the resource.
	ErrInUse Fault = "in use"
	// ErrOverQuota means that the project has no room.
	ErrOverQuota Fault = "over quota"
	// ErrUnsupported means that the cloud lacks an extension.
	ErrUnsupported Fault = "unsupported"
	// ErrRefused is any other refusal, which a repeat would meet again.
	ErrRefused Fault = "refused"
)

// An Error is a failed call. Its text is short, holds no secret, and is the
// same each time that the same thing goes wrong.
type Error struct {
	Fault   Fault
	Message string
	// Status is that of the answer, if there was one.
	Status int

	// ended is closed when a request that was left open ends.
	ended <-chan struct{}
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.Fault }

func failure(f Fault, format string, args ...any) *Error {
	return &Error{Fault: f, Message: fmt.Sprintf(format, args...)}
}

// Refused reports whether Neutron considered a request and turned it down.
func Refused(err error) bool {
	var f Fault
	if !errors.As(err, &f) {
		return false
	}
	return f == ErrNotFound || f == ErrExists || f == ErrInUse || f == ErrOverQuota || f == ErrUnsupported || f == ErrRefused
}

// Forbidden reports whether Neutron's policy does not allow a request.
func Forbidden(err error) bool { return statusOf(err) == http.StatusForbidden }

// Hidden reports whether Neutron answered 404 without saying that a resource is
// missing, as it does to a request that its policy forbids or that it has no route for.
func Hidden(err error) bool {
	return errors.Is(err, ErrRefused) && statusOf(err) == http.StatusNotFound
}

func statusOf(err error) int {
	var e *Error
	if !errors.As(err, &e) {
		return 0
	}
	return e.Status
}

// MentionedID returns the id that a refusal names: the rule that exists
// already, or the group that is missing.
func MentionedID(err error) string {
	var e *Error
	if !errors.As(err, &e) {
		return ""
	}
	return uuid.FindString(e.Message)
}

// neutronFailure classifies an answer of Neutron's. Only Neutron's own error
// format is quoted: the URL is a tenant's choice, and may be anything.
func neutronFailure(answer gophercloud.ErrUnexpectedResponseCode, notFound string, redact func(string) string) *Error {
	var body struct {
		NeutronError struct{ Type, Message string }
	}
	status := answer.Actual
	if json.Unmarshal(answer.Body, &body) != nil || body.NeutronError.Type == "" || !verdict(status) {
		return statusFailure(network, status)
	}
	kind, text := body.NeutronError.Type, tidy(redact(body.NeutronError.Message))

	f := ErrRefused
	switch {
	case status == http.StatusInternalServerError:
		f = ErrInternal
	case status == http.StatusNotFound && (kind == notFound || slices.Contains(referentNotFound, kind)):
		f = ErrNotFound
	case kind == "SecurityGroupRuleExists":
		f = ErrExists
	case kind == "SecurityGroupInUse" || kind == "AddressGroupInUse" || kind == "RbacPolicyInUse":
		f = ErrInUse
	case kind == "OverQuota":
		f = ErrOverQuota
	}
	return &Error{Fault: f, Status: status, Message: fmt.Sprintf("Neutron answered %d: %s", status, text)}
}

// referentNotFound has the errors for resources that a request about another may name.
var referentNotFound = []string{"SecurityGroupNotFound", "AddressGroupNotFound", "PortNotFound"}

// verdict reports whether a status is about the request, and not about the moment.
func verdict(status int) bool {
	return status >= http.StatusBadRequest && status <= http.StatusInternalServerError &&
		status != http.StatusRequestTimeout && status != http.StatusTooManyRequests
}

// statusFailure describes an answer whose body says nothing that can be used.
func statusFailure(s service, status int) *Error {
	e := failure(ErrUnavailable, "%s answered %s", s, strings.TrimSpace(fmt.Sprint(status, " ", http.StatusText(status))))
	e.Status = status
	switch {
	case status >= http.StatusInternalServerError:
		e.Fault = ErrUnanswered // A gateway may have given up on a request that goes on.
	case status == http.StatusForbidden || status == http.StatusRequestEntityTooLarge:
		e.Fault = ErrRefused
	case status == http.StatusNotFound || status < http.StatusBadRequest:
		e.Message += ", which is not its API's answer: check the URL and any proxy in front of it"
	}
	return e
}

// transportFailure words a network error afresh: the original names a local
// port, and so differs each time.
func transportFailure(s service, err error) *Error {
	var (
		known *Error
		dns   *net.DNSError
		cert  *tls.CertificateVerificationError
		op    *net.OpError
		late  net.Error
	)
	switch {
	case errors.As(err, &known):
		return known
	case errors.As(err, &dns):
		return failure(ErrUnavailable, "cannot look up %s's host %q", s, dns.Name)
	case errors.As(err, &cert):
		return failure(ErrUnavailable, "%s's certificate is not trusted, has expired, or is for another host: for a private CA, add it to the Secret and set spec.caBundleKey", s)
	case errors.Is(err, http.ErrSchemeMismatch):
		return failure(ErrUnavailable, "%s does not speak TLS at its https:// URL", s)
	case errors.Is(err, syscall.ECONNREFUSED):
		return failure(ErrUnavailable, "%s refuses connections", s)
	case errors.As(err, &op) && op.Op == "dial":
		return failure(ErrUnavailable, "cannot connect to %s", s)
	case errors.As(err, &op) && op.Op == "remote error":
		return failure(ErrUnavailable, "%s refused the TLS handshake: it may want a client certificate", s)
	case errors.Is(err, context.DeadlineExceeded), errors.As(err, &late) && late.Timeout():
		return failure(ErrUnanswered, "%s did not answer in time", s)
	}
	return failure(ErrUnanswered, "the connection to %s was lost before a whole answer came", s)
}

func malformed(s service) *Error {
	return failure(ErrUnanswered, "%s's answer is not what its API returns: check the URL and any proxy in front of it", s)
}

var requestID = regexp.MustCompile(`req-` + uuid.String())

// tidy makes a server's text fit for a condition: one short line that does not vary.
func tidy(text string) string {
	const most = 300
	words := strings.FieldsFunc(requestID.ReplaceAllString(text, ""), func(r rune) bool {
		return unicode.IsSpace(r) || !unicode.IsPrint(r)
	})
	line := []rune(strings.TrimSuffix(strings.Join(words, " "), "."))
	if len(line) > most {
		return string(line[:most]) + "…"
	}
	return string(line)
}
