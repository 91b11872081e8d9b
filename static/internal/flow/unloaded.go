package flow

import "slices"

// markUnloaded marks the dangerous lines that a tool has only in another server of the same project,
// such as an old one that is still shipped.
func (e *engine) markUnloaded() {
	loaded := map[string]bool{}
	for _, source := range e.sources {
		if source.IsEntry {
			e.addLoaded(source, loaded)
		}
	}
	for _, listed := range e.hints.Tools {
		variants := e.toolsByName[listed.Name]
		isServedByEntry := slices.ContainsFunc(variants, func(t *tool) bool {
			return slices.ContainsFunc(t.servedBy, func(m *module) bool { return loaded[m.Path] })
		})
		for i, sink := range listed.Sinks {
			listed.Sinks[i].Unloaded = isServedByEntry && !loaded[sink.At.File]
		}
	}
}

// addLoaded adds the path of a file, and those of all that it imports at any depth.
func (e *engine) addLoaded(source *Source, loaded map[string]bool) {
	if loaded[source.Path] {
		return
	}
	loaded[source.Path] = true
	for _, imported := range e.modules[source].imports {
		e.addLoaded(imported, loaded)
	}
}
