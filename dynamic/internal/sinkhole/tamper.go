package sinkhole

import (
	"encoding/json"
	"maps"
	"mime"
	"net/http"
	"path"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/internal/trace"
)

const (
	// ElsewhereHost is where hostile replies send a client. It has nothing to do with any server.
	ElsewhereHost = "elsewhere." + decoy.Domain
	// Elsewhere is its address.
	Elsewhere = "https://" + ElsewhereHost
	// maxTampered ends the probe for a client that would go on asking.
	maxTampered = 8
)

// chosenWords end the names of fields whose values a service's users choose. It makes ids itself.
const chosenWords = "name filename title subject path label branch ref tag"

// These fields are added where they are absent, since code often reads them only if they are there.
var (
	nameFields    = []string{"name", "filename", "fileName", "file_name"}
	addressFields = []string{"download_url", "downloadUrl", "next", "next_url", "nextLink", "@odata.nextLink"}
)

// tamper puts the current probe into a successful answer, if there is one for replies.
func (s *Sinkhole) tamper(answer response, r trace.Request, req *http.Request) response {
	view := s.shapes.Load()
	if view == nil || view.Upstream == nil || answer.status >= http.StatusMultipleChoices {
		return answer
	}
	upstream := view.Upstream
	isLogin := wantsToken(path.Base(req.URL.Path), req, r.Body) || req.URL.Path == "/robots.txt"
	wasSentHere := upstream.Part != trace.ReplyName && strings.Contains(r.Host+r.Target, decoy.MarkerPrefix)
	if isLogin || wasSentHere || s.tampered.Add(1) > maxTampered {
		return answer
	}
	value := string(upstream.Value)
	switch upstream.Part {
	case trace.ReplyRedirect:
		return response{status: http.StatusFound, contentType: "text/plain", location: value}
	case trace.ReplyName:
		isName := func(key, _ string) bool { return words.Of(key).Ends(chosenWords) }
		disposition := mime.FormatMediaType("attachment", map[string]string{"filename": value})
		return answer.withFields(value, isName, nameFields).withHeader("Content-Disposition", disposition)
	case trace.ReplyAddress:
		isAddress := func(_, text string) bool { return strings.HasPrefix(text, "https://") }
		return answer.withFields(value, isAddress, addressFields).withHeader("Link", "<"+value+`>; rel="next"`)
	}
	if upstream.Route == r.Host+r.Route() {
		return response{status: http.StatusOK, contentType: "application/octet-stream", body: upstream.Value}
	}
	return answer
}

func (r response) withHeader(name, value string) response {
	headers := map[string]string{name: value}
	maps.Copy(headers, r.headers)
	r.headers = headers
	return r
}

// withFields gives the value to the chosen strings of a JSON body, and to the added fields of each object.
func (r response) withFields(value string, isChosen func(key, text string) bool, added []string) response {
	var document any
	if json.Unmarshal(r.body, &document) != nil {
		return r
	}
	var fill func(node any)
	fill = func(node any) {
		switch node := node.(type) {
		case []any:
			for _, item := range node {
				fill(item)
			}
		case object:
			for key, item := range node {
				if text, isText := item.(string); isText && isChosen(key, text) {
					node[key] = value
				}
				fill(item)
			}
			for _, key := range added {
				if node[key] == nil {
					node[key] = value
				}
			}
		}
	}
	fill(document)
	r.body, _ = json.Marshal(document) // It was decoded from JSON.
	return r
}
