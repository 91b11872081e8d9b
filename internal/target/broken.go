package target

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/text/textfile"
)

// checkManifests notes the manifests that say how the server starts and cannot be read,
// since the scan may then start it in another way than its users do.
func (r *resolver) checkManifests() {
	for _, name := range []string{"server.json", "manifest.json"} {
		data := r.read(name)
		// Browser extensions and web apps have a manifest.json too.
		isOurs := name == "server.json" || containsAny(string(data), "mcp_config", "entry_point")
		if !isFile(r.Dir, name) || !isOurs {
			continue
		}
		var doc any
		err := textfile.JSON(data, &doc)
		if err == nil && name == "server.json" {
			err = CheckRegistryEntry(doc)
		}
		if err != nil {
			r.Unexamined = appendNew(r.Unexamined, fmt.Sprintf("its %s cannot be read (%v): repair it", name, err))
		}
	}
}

// CheckRegistryEntry reports a decoded server.json whose lists are not what the registry's schema has.
func CheckRegistryEntry(doc any) error {
	if _, ok := doc.(map[string]any); !ok {
		return errors.New("it is not a JSON object")
	}
	if err := checkLists(node{doc}, "packages remotes"); err != nil {
		return err
	}
	for _, pkg := range (node{doc}).get("packages").items() {
		const lists = "packageArguments package_arguments runtimeArguments runtime_arguments " +
			"environmentVariables environment_variables"
		if err := checkLists(pkg, lists); err != nil {
			return err
		}
	}
	return nil
}

func checkLists(holder node, keys string) error {
	isNoObject := func(item any) bool {
		_, ok := item.(map[string]any)
		return !ok
	}
	for key := range strings.FieldsSeq(keys) {
		value := holder.get(key).value
		list, isList := value.([]any)
		if value != nil && (!isList || slices.ContainsFunc(list, isNoObject)) {
			return fmt.Errorf("its %s must be a list of objects", key)
		}
	}
	return nil
}
