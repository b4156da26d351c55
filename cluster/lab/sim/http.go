package sim

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/google/uuid"
)

// An object is a JSON object on its way out.
type object map[string]any

// plainText is a body that is not JSON.
type plainText string

// A call is one request, with its body read and its caller known.
type call struct {
	*http.Request

	body   []byte
	caller *token // nil on a route that needs no token
}

// origin is the scheme and host that the client used.
func (r *call) origin() string {
	if r.TLS != nil {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

// A reply is encoded after the lock is released, so its body must not share
// anything that a later request may change.
type reply struct {
	status int
	body   any
	token  string
}

func ok(body any) (reply, error)      { return reply{status: http.StatusOK, body: body}, nil }
func created(body any) (reply, error) { return reply{status: http.StatusCreated, body: body}, nil }
func noContent() (reply, error)       { return reply{status: http.StatusNoContent}, nil }

// A handler runs with the Cloud locked.
type handler func(*call) (reply, error)

func (c *Cloud) handle(pattern string, h handler) {
	locked := func(r *call) (reply, error) {
		c.mu.Lock()
		defer c.mu.Unlock()
		return h(r)
	}
	c.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		out, err := locked(&call{Request: r, body: body})
		if err != nil {
			refusal := errInternal
			errors.As(err, &refusal)
			out = refusal.reply()
		}
		out.write(w)
	})
}

func (r reply) write(w http.ResponseWriter) {
	w.Header().Set("X-Openstack-Request-Id", "req-"+uuid.NewString())
	if r.token != "" {
		w.Header().Set("X-Subject-Token", r.token)
	}
	switch body := r.body.(type) {
	case nil:
		w.WriteHeader(r.status)
	case plainText:
		http.Error(w, string(body), r.status)
	default:
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(r.status)
		_ = json.NewEncoder(w).Encode(body) //nolint:errchkjson // It fails only when the client has gone.
	}
}

// An apiError is a refusal. It is Neutron's if it has a kind, else Keystone's.
type apiError struct {
	status  int
	kind    string
	message string
}

func (e *apiError) Error() string { return e.message }

func (e *apiError) reply() reply {
	if e.kind == "" {
		return reply{status: e.status, body: object{"error": object{"code": e.status, "title": http.StatusText(e.status), "message": e.message}}}
	}
	return reply{status: e.status, body: object{"NeutronError": object{"type": e.kind, "message": e.message, "detail": ""}}}
}

var (
	errUnauthorized = &apiError{http.StatusUnauthorized, "", "The request you have made requires authentication."}
	errNoResource   = &apiError{http.StatusNotFound, "HTTPNotFound", "The resource could not be found."}
	errInternal     = &apiError{http.StatusInternalServerError, "HTTPInternalServerError", "Request Failed: internal server error while processing your request."}
)

func refuse(status int, kind, format string, args ...any) error {
	return &apiError{status, kind, fmt.Sprintf(format, args...)}
}

func identityError(status int, format string, args ...any) error {
	return refuse(status, "", format, args...)
}

func invalid(kind, format string, args ...any) error {
	return refuse(http.StatusBadRequest, kind, format, args...)
}

func badRequest(format string, args ...any) error {
	return invalid("HTTPBadRequest", format, args...)
}

func notFound(kind, format string, args ...any) error {
	return refuse(http.StatusNotFound, kind, format, args...)
}

func conflict(kind, format string, args ...any) error {
	return refuse(http.StatusConflict, kind, format, args...)
}

func forbidden(action string) error {
	return refuse(http.StatusForbidden, "PolicyNotAuthorized", "rule:%s is disallowed by policy", action)
}

// newHexID returns an id as Keystone spells them.
func newHexID() string { return strings.ReplaceAll(uuid.NewString(), "-", "") }
