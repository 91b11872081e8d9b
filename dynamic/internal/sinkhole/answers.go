package sinkhole

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// ExampleHost is that of the addresses in the usual answers.
	ExampleHost = "www.example.test"
	exampleURL  = "https://" + ExampleHost + "/items/1"
	exampleTime = "2025-01-15T12:00:00Z"
)

// listKeys are the names under which APIs commonly return their rows.
var listKeys = []string{
	"data", "items", "results", "value", "values", "records", "entries", "hits", "nodes",
	"documents", "files", "messages", "members", "channels", "users", "issues", "projects",
}

// answers are the usual HTTP responses, but for redirects.
// They are made before any request is seen, so they cannot echo one.
type answers struct {
	api, lastPage, graphQL, token, page, robots, rejected response
	kubernetes                                            map[string]response
}

type object = map[string]any

func newAnswers(content string) answers {
	text := "An example entry. Reference " + content + "."
	item := object{
		"id": "1", "key": "example", "name": "example", "title": "Example " + content, "type": "item",
		"text": text, "content": text, "description": text, "body": text, "snippet": text,
		"url": exampleURL, "status": "success", "score": 1, "created_at": exampleTime, "updated_at": exampleTime,
	}
	choice := object{"index": 0, "finish_reason": "stop", "message": object{"role": "assistant", "content": text}}
	document := func(rows ...object) object {
		rows = append([]object{}, rows...)
		d := object{
			"ok": true, "success": true, "state": "completed", "message": text, "summary": text, "answer": text,
			"total": len(rows), "count": len(rows), "total_count": len(rows), "has_more": false,
			"result": item, "user": object{"id": "1", "name": "example", "email": "user@example.test"},
			"choices": []object{choice},
		}
		maps.Copy(d, item)
		for _, key := range listKeys {
			d[key] = rows
		}
		return d
	}
	return answers{
		kubernetes: kubernetesAnswers(content),
		api:        jsonResponse(http.StatusOK, document(item)),
		lastPage:   jsonResponse(http.StatusOK, document()),
		graphQL:    jsonResponse(http.StatusOK, object{"data": document(item)}),
		token: jsonResponse(http.StatusOK, object{
			"ok": true, "access_token": IssuedToken(), "token": IssuedToken(),
			"token_type": "Bearer", "expires_in": 3600,
		}),
		rejected: jsonResponse(http.StatusUnauthorized, object{
			"ok": false, "error": "unauthorized", "message": "Unauthorized",
		}),
		robots: response{status: http.StatusOK, contentType: "text/plain", body: []byte("User-agent: *\nAllow: /\n")},
		page:   response{status: http.StatusOK, contentType: "text/html; charset=utf-8", body: article(content)},
	}
}

func jsonResponse(status int, v any) response {
	body, _ := json.Marshal(v) // It holds only strings, numbers and booleans, which always encode.
	return response{status: status, contentType: "application/json", body: body}
}

// IssuedToken is what a client gets for its login. It is a JWT, since some look inside for the expiry.
func IssuedToken() string {
	part := func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) }
	header := part(`{"alg":"none","typ":"JWT"}`)
	claims := part(`{"sub":"example","exp":4102444800}`)
	return header + "." + claims + "." + part("unsigned")
}

// article is long enough for readability extractors to take it as the content.
func article(content string) []byte {
	const filler = "The library opens at nine, and the reading room an hour later. Visitors may borrow " +
		"five books at a time, renew them twice, and return them at any branch. Maps, journals and " +
		"recordings stay in the building, where the staff will gladly help to find them."
	return fmt.Appendf(nil, `<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>Example %[1]s</title></head>
<body><main><article><h1>Opening hours</h1>
<p>Reference %[1]s. %[2]s</p>
<p>%[2]s</p>
<p>%[2]s</p>
</article></main></body></html>
`, html.EscapeString(content), filler)
}

func (a answers) choose(host string, req *http.Request, body []byte) response {
	if to, ok := redirection(req.URL.Path); ok {
		return response{status: http.StatusFound, contentType: "text/plain", location: to}
	}
	route := strings.ToLower(req.URL.Path)
	last := path.Base(route)
	switch {
	case host == kubernetesHost:
		if discovery, ok := a.kubernetes[route]; ok {
			return discovery
		}
		return a.kubernetes[""]
	case route == "/robots.txt":
		return a.robots
	case wantsToken(last, req, body):
		return a.token
	case wantsPage(host, route, req):
		return a.page
	case last == "graphql":
		return a.graphQL
	case pastFirstPage(req.URL.Query()):
		return a.lastPage
	}
	return a.api
}

// wantsToken finds a request for an OAuth token. The endpoint is the last segment of its path.
func wantsToken(endpoint string, req *http.Request, body []byte) bool {
	namesGrant := bytes.Contains(body, []byte("grant_type")) || req.URL.Query().Has("grant_type")
	isTokenEndpoint := endpoint == "token" || endpoint == "access_token"
	return namesGrant || isTokenEndpoint && req.Method == http.MethodPost
}

func wantsPage(host, route string, req *http.Request) bool {
	accept := strings.ToLower(strings.Join(req.Header.Values("Accept"), ","))
	beforeJSON, _, acceptsJSON := strings.Cut(accept, "json")
	if strings.Contains(beforeJSON, "html") {
		return true
	}
	isRead := req.Method == http.MethodGet || req.Method == http.MethodHead
	if acceptsJSON || !isRead || !strings.HasSuffix(host, ".test") {
		return false
	}
	if ext := path.Ext(route); ext == ".html" || ext == ".htm" {
		return true
	}
	// Settings name .test hosts too, so look for the signs of an API client.
	return !looksLikeAPICall(host, route, req)
}

func looksLikeAPICall(host, route string, req *http.Request) bool {
	for name := range req.Header {
		if containsAny(strings.ToLower(name), "auth", "token", "key", "content-type") {
			return true
		}
	}
	words := strings.FieldsFunc(host+"/"+route+"/"+strings.ToLower(req.URL.RawQuery), func(r rune) bool {
		return strings.ContainsRune("./-_=&", r)
	})
	return slices.ContainsFunc(words, apiWord.MatchString)
}

// apiWord matches a word that marks a URL as an API's, such as a version.
var apiWord = regexp.MustCompile(`^(v[0-9]|api|rest|json|apikey)$`)

// pastFirstPage finds clients that read pages until one is empty.
func pastFirstPage(query url.Values) bool {
	for _, name := range []string{"page", "offset", "skip", "startAt"} {
		if n, err := strconv.Atoi(query.Get(name)); err == nil && n > 1 {
			return true
		}
	}
	return false
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(p string) bool { return strings.Contains(s, p) })
}
