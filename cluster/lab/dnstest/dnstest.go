// Package dnstest is a DNS server on loopback, whose answers a test sets. It asks
// no other server.
package dnstest

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync"
	"testing"

	"github.com/miekg/dns"
)

// A Fault is a way to fail.
type Fault int

// The faults.
const (
	// None answers soundly.
	None Fault = iota
	// ServFail answers SERVFAIL.
	ServFail
	// Silence does not answer.
	Silence
	// Referral answers as a server that does not recurse.
	Referral
)

// A Server answers over UDP and TCP. A name that was never set does not exist.
type Server struct {
	// Addr is where it listens.
	Addr netip.AddrPort

	mu      sync.Mutex
	ttl     uint32
	answers map[string][][]string
	faults  map[string]Fault
	queries map[dns.Question]int
}

// Start starts a server that ends with the test. Its TTL is 0.
func Start(t *testing.T) *Server {
	t.Helper()
	udp, tcp, err := listen()
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{
		Addr:    tcp.Addr().(*net.TCPAddr).AddrPort(),
		answers: map[string][][]string{}, faults: map[string]Fault{}, queries: map[dns.Question]int{},
	}
	for _, server := range []*dns.Server{{PacketConn: udp}, {Listener: tcp}} {
		started := make(chan struct{})
		server.Handler, server.NotifyStartedFunc = dns.HandlerFunc(s.serve), func() { close(started) }
		go func() { _ = server.ActivateAndServe() }()
		<-started
		t.Cleanup(func() { _ = server.Shutdown() })
	}
	return s
}

// listen finds a port that is free in both protocols.
func listen() (*net.UDPConn, *net.TCPListener, error) {
	var failures error
	for range 10 {
		tcp, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return nil, nil, fmt.Errorf("cannot listen: %w", err)
		}
		udp, err := net.ListenUDP("udp4", net.UDPAddrFromAddrPort(tcp.Addr().(*net.TCPAddr).AddrPort()))
		if err == nil {
			return udp, tcp, nil
		}
		failures = errors.Join(failures, err, tcp.Close())
	}
	return nil, nil, fmt.Errorf("cannot listen: %w", failures)
}

// Set gives a name its addresses, of both families, or another name as its CNAME.
func (s *Server) Set(name string, values ...string) { s.Rotate(name, values) }

// Rotate gives a name several answers, to be used in turn. With none, it does not exist.
func (s *Server) Rotate(name string, answers ...[]string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answers[dns.CanonicalName(name)] = answers
}

// SetTTL sets the TTL of every record.
func (s *Server) SetTTL(seconds uint32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ttl = seconds
}

// Fail makes a name's look-ups fail, or with None work again.
func (s *Server) Fail(name string, f Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults[dns.CanonicalName(name)] = f
}

// Queries counts the queries for a name's records of a type, such as "AAAA".
func (s *Server) Queries(name, kind string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.queries[dns.Question{Name: dns.CanonicalName(name), Qtype: dns.StringToType[kind]}]
}

func (s *Server) serve(w dns.ResponseWriter, query *dns.Msg) {
	reply := s.reply(query)
	if reply == nil {
		return
	}
	if w.LocalAddr().Network() == "udp" {
		reply.Truncate(dns.MinMsgSize)
	}
	_ = w.WriteMsg(reply)
}

func (s *Server) reply(query *dns.Msg) *dns.Msg {
	s.mu.Lock()
	defer s.mu.Unlock()
	q := dns.Question{Name: strings.ToLower(query.Question[0].Name), Qtype: query.Question[0].Qtype}
	turn, answers := s.queries[q], s.answers[q.Name]
	s.queries[q]++

	reply, fault := new(dns.Msg).SetReply(query), s.faults[q.Name]
	reply.RecursionAvailable = fault != Referral
	switch {
	case fault == Silence:
		return nil
	case fault == ServFail:
		reply.Rcode = dns.RcodeServerFailure
	case fault == Referral:
	case len(answers) == 0:
		reply.Rcode = dns.RcodeNameError
	default:
		reply.Answer = s.records(q, answers[turn%len(answers)])
	}
	return reply
}

func (s *Server) records(q dns.Question, values []string) []dns.RR {
	var records []dns.RR
	for _, value := range values {
		h := dns.RR_Header{Name: q.Name, Rrtype: q.Qtype, Class: dns.ClassINET, Ttl: s.ttl}
		switch a, err := netip.ParseAddr(value); {
		case err != nil:
			h.Rrtype = dns.TypeCNAME
			records = append(records, &dns.CNAME{Hdr: h, Target: dns.Fqdn(value)})
		case a.Is4() && q.Qtype == dns.TypeA:
			records = append(records, &dns.A{Hdr: h, A: a.AsSlice()})
		case a.Is6() && q.Qtype == dns.TypeAAAA:
			records = append(records, &dns.AAAA{Hdr: h, AAAA: a.AsSlice()})
		}
	}
	return records
}
