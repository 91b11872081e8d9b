package golang

import (
	"go/ast"
	"go/token"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/mcpscan/mcpscan/internal/target/hint"
)

// hints collects the variables, hosts, paths and programs that the code names.
func (x *index) hints(h *hint.Hints) {
	for c := range x.root.Preorder((*ast.CallExpr)(nil), (*ast.BasicLit)(nil), (*ast.Field)(nil)) {
		switch n := c.Node().(type) {
		case *ast.BasicLit:
			if text, _ := strconv.Unquote(n.Value); n.Kind == token.STRING && strings.HasPrefix(text, "http") {
				if host := hostOf(text); host != "" {
					h.Hosts = append(h.Hosts, host)
				}
			}
		case *ast.Field:
			if n.Tag != nil {
				tag, _ := strconv.Unquote(n.Tag.Value)
				for _, key := range []string{"env", "envconfig"} {
					if name := tagName(tag, key); name != "" {
						h.Env = append(h.Env, name)
					}
				}
			}
		case *ast.CallExpr:
			x.callHints(n, h)
		}
	}
}

func (x *index) callHints(call *ast.CallExpr, h *hint.Hints) {
	f := x.known(call)
	takesName := f.Role == roleGetenv || f.Role == roleExec || f.Role == roleFile
	if !takesName || f.Argument >= len(call.Args) {
		return
	}
	x.expand(call.Args[f.Argument], func(text string, _ *question) {
		switch {
		case f.Role == roleGetenv:
			h.Env = append(h.Env, text)
		case f.Role == roleExec:
			h.Programs = append(h.Programs, path.Base(text))
		case strings.HasPrefix(text, "/") || strings.HasPrefix(text, "~/"):
			h.Paths = append(h.Paths, text)
		}
	})
}

// hostOf returns the host of a URL whose path may hold holes or verbs.
func hostOf(address string) string {
	scheme, rest, ok := strings.Cut(address, "://")
	if end := strings.IndexAny(rest, "/?# "); end >= 0 {
		rest = rest[:end]
	}
	u, err := url.Parse(scheme + "://" + rest)
	if !ok || err != nil || !strings.Contains(u.Hostname(), ".") {
		return ""
	}
	return u.Hostname()
}
