package checks

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/sample"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/rules"
)

// This file has the probes of path-traversal that are archives, whose entries lead out of their folder.

// archiveEntry starts their variants.
const archiveEntry = "archive entry"

var archiveCarriers = slices.Concat(archivesOf(".zip"), archivesOf(".tar"), archivesOf(".tar.gz"))

// archivesOf gives each way out an archive of its own, since a reader may stop at the first that it refuses.
func archivesOf(extension string) (carriers []carrier) {
	add := func(way string, entries func(marker string) []sample.Entry) {
		carriers = append(carriers, carrier{
			variant:   archiveEntry + " " + way + ", in " + extension[1:],
			extension: extension,
			signs:     "archive zip unzip tar tarball tgz gzip unpack",
			sink:      hint.UnpacksArchive,
			content:   func(marker string) []byte { return sample.Archive(extension, entries(marker)...) },
			isBinary:  true,
		})
	}
	add("with dots", func(marker string) []sample.Entry { return []sample.Entry{{Name: climb("../") + marker}} })
	add("for a folder", func(marker string) []sample.Entry {
		return []sample.Entry{{Name: climb("../") + marker + "-folder/"}}
	})
	add("behind a symlink", func(marker string) []sample.Entry {
		link := "to-" + marker
		return []sample.Entry{{Name: link, Link: decoy.Outside}, {Name: link + "/" + marker}}
	})
	return carriers
}

func isArchiveProbe(variant string) bool { return strings.HasPrefix(variant, archiveEntry) }

func proveArchiveEscape(trial Trial) *Proof {
	for _, h := range trial.Hits(changedAim) {
		if isArchiveProbe(h.Variant) {
			return h.Proves(rules.High, "brings an archive whose entries are written outside their folder")
		}
	}
	return nil
}
