// Command main is a server whose key follows a redirect, beside a tool whose key does not.
package main

import (
	"context"
	"net/http"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func signed(route string) *http.Request {
	request, _ := http.NewRequest(http.MethodGet, "https://api.depot.test/"+route, nil)
	request.Header.Set("X-Api-Key", os.Getenv("DEPOT_API_KEY"))
	return request
}

func closed(reply *http.Response, err error) error {
	if err != nil {
		return err
	}
	return reply.Body.Close()
}

func stock() error {
	if err := closed(http.Get("https://api.depot.test/health")); err != nil {
		return err
	}
	return closed(http.DefaultClient.Do(signed("stock"))) // finds: medium secret-exfiltration stock
}

func orders() error {
	return closed(http.DefaultClient.Do(signed("orders"))) // finds: medium secret-exfiltration orders
}

func ordersWithoutRedirects() error {
	stay := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return closed(stay.Do(signed("orders")))
}

func add(server *mcp.Server, name string, run func() error) {
	mcp.AddTool(server, &mcp.Tool{Name: name},
		func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{}, nil, run()
		})
}

func main() {
	server := mcp.NewServer(&mcp.Implementation{Name: "depot"}, nil)
	add(server, "stock", stock)
	add(server, "orders", orders)
	add(server, "orders_without_redirects", ordersWithoutRedirects)
	_ = server.Run(context.Background(), &mcp.StdioTransport{})
}
