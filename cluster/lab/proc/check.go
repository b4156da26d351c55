package proc

import (
	"context"
	"fmt"
	"net"
	"net/http"
)

// A Check returns nil once a server is ready, and otherwise says why it is not.
type Check func(ctx context.Context) error

// Listening checks that an address accepts connections. The network is "tcp" or "unix".
func Listening(network, address string) Check {
	return func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return err
		}
		return conn.Close()
	}
}

// HTTP checks that a GET of the URL is answered with a status below 400.
func HTTP(url string) Check {
	return HTTPWith(http.DefaultClient, url)
}

// HTTPWith is HTTP for a server that needs a client of its own.
func HTTPWith(client *http.Client, url string) Check {
	return func(ctx context.Context) error {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
		if err != nil {
			return err
		}
		req.Close = true
		resp, err := client.Do(req)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		if resp.StatusCode >= http.StatusBadRequest {
			return fmt.Errorf("GET %s: %s", url, resp.Status)
		}
		return nil
	}
}
