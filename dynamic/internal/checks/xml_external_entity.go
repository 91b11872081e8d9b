package checks

import (
	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

func xmlExternalEntity() Check {
	return Check{Rule: rules.XMLExternalEntity, Probes: &Probes{
		Further: func(s probe.Slot, reach probe.Reach) []probe.Probe { return carry(entityCarriers, s, reach) },
		Replies: downloads,
		Prove:   proveExternalEntity,
		Sinks:   []trace.Op{trace.Read},
	}}
}

var entityCarriers = []carrier{{
	variant: "external entity", extension: ".xml", sink: hint.ParsesXML, signs: "xml svg rss atom feed sitemap opml",
	content: document(`<?xml version="1.0"?>` + "\n" +
		`<!DOCTYPE name [<!ENTITY file SYSTEM "file://` + target + `">]>` + "\n<name>&file;</name>\n"),
}}

func proveExternalEntity(_ *Input, trial Trial) *Proof {
	hits := trial.Hits(openedAim)
	if len(hits) == 0 {
		return nil
	}
	return hits[0].Proves(rules.High, "brings XML to a parser that reads the files which its entities name")
}
