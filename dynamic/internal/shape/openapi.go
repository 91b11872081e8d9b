package shape

import (
	"encoding/json"
	"io/fs"
	"maps"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpscan/mcpscan/internal/text/document"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
)

// description is an OpenAPI or a Swagger document. It is read as plain JSON, since only a few
// keywords matter here and a library would refuse the many that are not quite valid.
type description object

var descriptionName = regexp.MustCompile(`(?i)(?:openapi|swagger).*\.(?:json|ya?ml)$`)

// descriptionsIn returns those that a server bundles, its dependencies aside.
func descriptionsIn(dir string) (found []description) {
	const maxEntries, maxDescriptions = 20000, 4
	entries := 0
	_ = filepath.WalkDir(dir, func(file string, entry fs.DirEntry, err error) error { // Any part is of use.
		entries++
		switch {
		case err != nil || entries > maxEntries || len(found) == maxDescriptions:
			return filepath.SkipAll
		case entry.IsDir() && file != dir && isForeign(entry.Name()):
			return filepath.SkipDir
		case entry.Type().IsRegular() && descriptionName.MatchString(entry.Name()):
			if d := readDescription(file); d["paths"] != nil {
				found = append(found, d)
			}
		}
		return nil
	})
	return found
}

func isForeign(dir string) bool { return dir == "node_modules" || strings.HasPrefix(dir, ".") }

// readDescription returns nil for a file that is too large or malformed.
func readDescription(file string) (d description) {
	const maxJSON, maxYAML = 16 << 20, 1 << 20
	if strings.EqualFold(filepath.Ext(file), ".json") {
		text, _ := textfile.Read(file, maxJSON)
		_ = json.Unmarshal(text, &d) // It checks the whole text before it sets anything.
		return d
	}
	text, _ := textfile.Read(file, maxYAML)
	value, err := document.Any(text)
	if top, isObject := value.(object); isObject && err == nil {
		return top
	}
	return nil
}

// below returns the object that the keys lead to, or nil.
func below(from object, keys ...string) object {
	for _, key := range keys {
		from, _ = from[key].(object)
	}
	return from
}

// resolve follows a reference into the same document.
func (d description) resolve(node object) object {
	const maxReferences = 8
	for range maxReferences {
		reference, isReference := node["$ref"].(string)
		if !isReference {
			break
		}
		node = below(d, strings.Split(strings.TrimPrefix(reference, "#/"), "/")...)
	}
	return node
}

// operation returns the one whose path fits the end of the route's best. What comes before is the server's base.
func (d description) operation(route Route) (found object) {
	paths, best := below(d, "paths"), 0
	segments := strings.Split(strings.Trim(route.Path, "/"), "/")
	for _, template := range slices.Sorted(maps.Keys(paths)) {
		operation := below(paths, template, strings.ToLower(route.Method))
		if fit := fitOf(strings.Split(strings.Trim(template, "/"), "/"), segments); operation != nil && fit > best {
			found, best = operation, fit
		}
	}
	return found
}

// fitOf is 0 for a template that does not match, and larger the more of it is literal.
func fitOf(template, segments []string) (fit int) {
	if len(template) > len(segments) {
		return 0
	}
	for i, segment := range segments[len(segments)-len(template):] {
		switch {
		case template[i] == segment:
			fit += 2
		case strings.Contains(template[i], "{"):
			fit++
		default:
			return 0
		}
	}
	return fit
}

// answerAsDescribed gives a draft the first success that a description has for its route.
func (d *draft) answerAsDescribed(descriptions []description) bool {
	if d.isChanged || d.route.isCommand() {
		return false
	}
	for _, described := range descriptions {
		responses := below(described.operation(d.route), "responses")
		for status := http.StatusOK; status <= http.StatusNoContent; status++ {
			response := described.resolve(below(responses, strconv.Itoa(status)))
			schema := below(response, "content", "application/json", "schema")
			if schema == nil {
				schema = below(response, "schema")
			}
			if response == nil || schema == nil && status == http.StatusOK {
				continue
			}
			if !d.mayEdit(nil, "as described") {
				return false
			}
			d.status = status
			if schema != nil {
				d.document = (&instance{draft: d, described: described}).of(schema, nil)
			}
			return true
		}
	}
	return false
}

// instance writes a value that a schema allows.
type instance struct {
	draft     *draft
	described description
	steps     int
}

func (in *instance) of(schema object, at path) any {
	const maxOptionalDepth = 4
	in.steps++
	if in.steps > maxEdits || len(at) > maxDepth {
		return nil
	}
	schema = in.described.resolve(schema)
	if values := listAt(schema, "enum"); len(values) > 0 && isPlainScalar(values[0]) {
		return clone(values[0])
	}
	if alternatives := slices.Concat(listAt(schema, "oneOf"), listAt(schema, "anyOf")); len(alternatives) > 0 {
		first, _ := alternatives[0].(object)
		return in.of(first, at)
	}
	typeName, _ := schema["type"].(string)
	format, _ := schema["format"].(string)
	switch k := kindNamed(typeName); k {
	case anArray:
		if len(at) > maxOptionalDepth || isBetterAbsent(at.name()) {
			return []any{}
		}
		return []any{in.of(below(schema, "items"), at.child("0"))}
	case anObject, unknown:
		return in.fields(schema, at, len(at) <= maxOptionalDepth)
	default:
		if text, isKnown := in.draft.textIn(strings.NewReplacer("-", "", "uri", "url").Replace(format)); isKnown {
			return text
		}
		return in.draft.scalar(at.name(), k)
	}
}

func (in *instance) fields(schema object, at path, withOptional bool) object {
	fields := object{}
	for _, part := range listAt(schema, "allOf") {
		part, _ := part.(object)
		inherited, _ := in.of(part, at).(object)
		maps.Copy(fields, inherited)
	}
	properties := below(schema, "properties")
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		isRequired := slices.Contains(listAt(schema, "required"), any(name))
		isWanted := isRequired || withOptional && !isBetterAbsent(name)
		if isWanted && isPlain(name) {
			fields[name] = in.of(below(properties, name), at.child(name))
		}
	}
	return fields
}

func listAt(node object, key string) []any {
	list, _ := node[key].([]any)
	return list
}

func isPlainScalar(value any) bool {
	text, isText := value.(string)
	return scalarOnly(value) != nil && (!isText || isPlain(text))
}
