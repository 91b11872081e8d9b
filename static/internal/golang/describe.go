package golang

import (
	"cmp"
	"encoding/json"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpscan/mcpscan/static/internal/taint"
)

// describe reads the texts and constraints in a definition.
func (q *question) describe(t *tool, definition ast.Expr) {
	text := func(e ast.Expr) string {
		q.fuel = maxExpansions
		if call, ok := e.(*ast.CallExpr); ok && len(call.Args) == 2 && q.text(e, 0) == taint.Hole {
			e = call.Args[1] // a translation's fallback
		}
		return strings.ReplaceAll(q.text(e, 0), taint.Hole, "")
	}
	var walk func(root ast.Node, argument string, depth int)
	budget := maxExpansions
	walk = func(root ast.Node, argument string, depth int) {
		ast.Inspect(root, func(n ast.Node) bool {
			budget--
			if budget < 0 || depth > maxHops {
				return false
			}
			name, operand := "", ast.Expr(nil)
			switch n := n.(type) {
			case *ast.Ident:
				if origin := q.origin(n); origin != ast.Expr(n) && q.info.Uses[n] != nil {
					walk(origin, argument, depth+1)
				}
			case *ast.BasicLit:
				t.readSchema(text(n))
			case *ast.CallExpr:
				name = q.sdkName(n.Fun)
				if len(n.Args) > 0 {
					operand = n.Args[0]
				}
				if name == "NewToolWithRawSchema" && len(n.Args) > 1 {
					name, operand = "WithDescription", n.Args[1]
				} else if listed("WithString WithArray WithObject", name) && operand != nil && ast.Node(n) != root {
					walk(n, text(operand), depth+1)
					return false
				}
			case *ast.KeyValueExpr:
				name, operand = strings.Trim(types.ExprString(n.Key), `"`), n.Value
				_, isRecord := bare(n.Value).(*ast.CompositeLit)
				if isRecord && text(n.Key) != "" && !listed("enum items properties", name) {
					walk(n.Value, text(n.Key), depth+1)
					return false
				}
			}
			switch strings.ToLower(name) {
			case "withdescription":
				t.Description = text(operand)
			case "description", "title", "withtitleannotation", "withtooltitle":
				t.addText(text(operand))
			case "enum", "withstringenumitems":
				t.schema[argument] = harmless
			case "pattern":
				t.schema[argument] |= admitted(text(operand))
			}
			return true
		})
	}
	if literal, ok := definition.(*ast.CompositeLit); ok {
		t.Description = text(member(literal, "Description"))
	}
	walk(definition, "", 0)
	delete(t.schema, "")
}

func (t *tool) addText(text string) {
	if text != "" && text != t.Description && !slices.Contains(t.Texts, text) {
		t.Texts = append(t.Texts, text)
	}
}

// readSchema reads a schema that is written as JSON.
func (t *tool) readSchema(text string) {
	var schema struct {
		Properties map[string]struct {
			Description, Pattern string
			Enum                 []any
		}
	}
	if json.Unmarshal([]byte(text), &schema) != nil {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		p := schema.Properties[name]
		t.addText(p.Description)
		t.schema[name] = admitted(p.Pattern)
		if len(p.Enum) > 0 {
			t.schema[name] = harmless
		}
	}
}

func tagName(tag, key string) string {
	name, _, _ := strings.Cut(reflect.StructTag(tag).Get(key), ",")
	return name
}

// jsonName returns a field's name in JSON, which is "" for an embedded struct.
func jsonName(s *types.Struct, i int) string {
	if s.Field(i).Embedded() {
		return tagName(s.Tag(i), "json")
	}
	return cmp.Or(tagName(s.Tag(i), "json"), tagName(s.Tag(i), "mapstructure"), s.Field(i).Name())
}

// readHandler notes what syntax shows of a handler's use of its arguments.
func (x *index) readHandler(t *tool, handler ast.Node) {
	signature, body := partsOf(handler)
	last := signature.Params.List[len(signature.Params.List)-1]
	fields, isRequest := structOf(x.info.TypeOf(last.Type)), x.sdkName(last.Type) != ""
	names := map[types.Object]string{}
	for i := 0; !isRequest && fields != nil && i < fields.NumFields(); i++ {
		t.addText(reflect.StructTag(fields.Tag(i)).Get("jsonschema"))
		t.addText(reflect.StructTag(fields.Tag(i)).Get("jsonschema_description"))
		names[fields.Field(i)] = jsonName(fields, i)
	}
	isInput := func(e ast.Expr) bool {
		return len(last.Names) > 0 && x.object(e) != nil && x.object(e) == x.object(last.Names[len(last.Names)-1])
	}
	compare := func(subject, other ast.Expr) {
		if literal, ok := other.(*ast.BasicLit); ok && literal.Kind == token.STRING {
			text, _ := strconv.Unquote(literal.Value)
			t.Constants = addConstant(t.Constants, names[x.object(subject)], text)
		}
	}
	ast.Inspect(body, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Ident:
			t.ReadsArguments = t.ReadsArguments || !isRequest && isInput(n)
		case *ast.SelectorExpr:
			name := n.Sel.Name
			isOfRequest := isInput(n.X) || strings.HasSuffix(types.ExprString(n.X), ".Params")
			readsAll := strings.HasSuffix(name, "Arguments") && isOfRequest
			readsOne := isInput(n.X) && (strings.HasPrefix(name, "Get") || strings.HasPrefix(name, "Require"))
			t.ReadsArguments = t.ReadsArguments || readsAll || readsOne
		case *ast.CallExpr:
			// A helper that is given the request and a name fetches that argument.
			fetchesOne := len(n.Args) > 1 && isInput(n.Args[0]) && x.info.Types[n.Args[1]].Value != nil
			t.ReadsArguments = t.ReadsArguments || fetchesOne
		case *ast.BinaryExpr:
			if n.Op == token.EQL || n.Op == token.NEQ {
				compare(n.X, n.Y)
			}
		case *ast.SwitchStmt:
			for _, clause := range n.Body.List {
				for _, e := range clause.(*ast.CaseClause).List {
					compare(n.Tag, e)
				}
			}
		}
		return true
	})
}

func addConstant(constants map[string][]string, argument, text string) map[string][]string {
	const most = 32
	if text == "" || len(constants[argument]) >= most || slices.Contains(constants[argument], text) {
		return constants
	}
	if constants == nil {
		constants = map[string][]string{}
	}
	constants[argument] = append(constants[argument], text)
	return constants
}
