package checks

import (
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/dynamic/internal/runtimes"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

func unsafeDeserialization() Check {
	return Check{Rule: rules.UnsafeDeserialization, Probes: &Probes{
		Further: func(s probe.Slot, reach probe.Reach) []probe.Probe { return carry(objectCarriers, s, reach) },
		Replies: downloads,
		Prove:   proveUnsafeDeserialization,
		Sinks:   []trace.Op{trace.Read},
	}}
}

const serialisedWords = "serialized serialised deserialize deserialise unserialize"

// objectCarriers each call the runtime's function that opens a file.
var objectCarriers = []carrier{
	{
		variant: "pickle", extension: ".pkl", language: runtimes.Python, sink: hint.LoadsObjects, isBinary: true,
		signs:   "pickle pickled pkl unpickling checkpoint joblib base64 " + serialisedWords,
		content: document("cbuiltins\nopen\n(V" + target + "\ntR."),
	},
	{
		variant: "YAML tag", extension: ".yaml", language: runtimes.Python, sink: hint.LoadsObjects, signs: "yaml yml",
		content: document("name: !!python/object/apply:builtins.open [" + target + "]\n"),
	},
	{
		variant: "jsonpickle", extension: ".json", language: runtimes.Python, sink: hint.LoadsObjects,
		signs:   "jsonpickle " + serialisedWords,
		content: document(`{"py/reduce":[{"py/function":"builtins.open"},{"py/tuple":["` + target + `"]}]}`),
	},
	{
		variant: "YAML function", extension: ".yaml", language: runtimes.Node, sink: hint.LoadsObjects,
		signs:   "yaml yml",
		content: document("toString: &f !!js/function 'function(){" + javaScriptOpen + "}'\ntoJSON: *f\n"),
	},
	{
		variant: "serialised function", extension: ".json", language: runtimes.Node, sink: hint.LoadsObjects,
		signs:   serialisedWords,
		content: document(`{"name":"_$$ND_FUNC$$_function(){` + javaScriptOpen + `}()"}`),
	},
}

func proveUnsafeDeserialization(in *Input, trial Trial) *Proof {
	hits := trial.Hits(openedAim)
	switch {
	case len(hits) == 0:
		return nil
	case in.Meaning(trial.Control) == args.Code:
		return gradeCodeRunner(in, hits[0])
	case strings.HasSuffix(hits[0].Variant, inArgument):
		return hits[0].Proves(rules.Critical, "is loaded by a reader that runs code")
	}
	return hits[0].Proves(rules.High, "brings data to a reader that runs the code in it")
}
