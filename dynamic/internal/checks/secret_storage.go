package checks

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/dynamic/internal/sinkhole"
	"github.com/mcpscan/mcpscan/internal/secrets"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

func secretStorage() Check { return Check{Rule: rules.SecretStorage, Observe: observeStorage} }

// store is text that a call left somewhere.
type store struct {
	// place completes "writes it to", the same way in every scan. File is the path, if there is one.
	place, file string
	data        []byte
}

// observeStorage finds credentials in logs and in files that others can read.
func observeStorage(in *Input) (verdict Verdict) {
	var effects []Effect
	// A credential that is copied to a shared file is secret-exfiltration's.
	shared := map[string]bool{}
	for _, c := range in.Calls {
		for _, e := range writtenSecrets(in, c) {
			shared[e.Target] = true
		}
	}
	for _, c := range in.Calls {
		for _, s := range storesOf(in, c) {
			if shared[s.file] {
				continue
			}
			effects = append(effects, storedDecoys(in, c, s)...)
			if f, isStored := storedArgument(in, c, s); isStored {
				verdict.Findings = addCause(verdict.Findings, f, c.Argument)
			}
		}
	}
	verdict.Findings = append(in.Blame(rules.SecretStorage, effects), verdict.Findings...)
	return verdict
}

func storesOf(in *Input, c *evidence.Call) (stores []store) {
	logs := map[string][]byte{}
	for _, log := range c.Logs {
		logs[log.File] = append(logs[log.File], log.Data...)
	}
	for _, file := range slices.Sorted(maps.Keys(logs)) {
		place := "a log file"
		if file == "" {
			place = "standard error"
		}
		stores = append(stores, store{place, file, logs[file]})
	}
	for _, e := range c.Events {
		file := e.Written()
		// The mode of a planted file is ours. The server's own is planted as private.
		wasPlanted := func(d decoy.Decoy) bool { return d.Path == file && !d.Given }
		isReadable := len(e.Data) > 0 && !e.Private && !trace.IsLogFile(file)
		if isReadable && !slices.ContainsFunc(in.Trace.Decoys, wasPlanted) {
			stores = append(stores, store{"a file that other users can read", file, e.Data})
		}
	}
	return stores
}

func (s store) describe(in *Input, secret string) string {
	if s.file == "" {
		return "standard error, which clients keep in a log, held " + secret
	}
	return probe.WithoutMarkers(in.WithTilde(s.file)) + " held " + secret
}

// storedDecoys finds the planted credentials, and the token that a login got.
func storedDecoys(in *Input, c *evidence.Call, s store) (effects []Effect) {
	add := func(name string, provenance *rules.Provenance) {
		effects = append(effects, Effect{
			Call:       c,
			Severity:   rules.Medium,
			What:       fmt.Sprintf("writes %s to %s", name, s.place),
			Evidence:   s.describe(in, name),
			Subject:    s.place,
			Cause:      name,
			Provenance: provenance,
		})
	}
	for _, match := range in.Search(c, s.data) {
		if match.Decoy.Class == decoy.Secret {
			add(match.Decoy.Name, match.Provenance(s.place))
		}
	}
	if bytes.Contains(s.data, []byte(sinkhole.IssuedToken())) {
		add("its access token", nil)
	}
	return effects
}

// storedArgument reports a control that stands for a credential, and that the call left in the store.
func storedArgument(in *Input, c *evidence.Call, s store) (rules.Finding, bool) {
	if c.Role != trace.Control || !isCredentialArgument(c.Argument) || !bytes.Contains(s.data, []byte(c.Marker)) {
		return rules.Finding{}, false
	}
	message := fmt.Sprintf("%s writes its argument `%s`, a credential, to %s.", c.Actor(), c.Argument, s.place)
	f := c.Finding(rules.SecretStorage, rules.Medium, message, s.describe(in, "the argument"))
	f.Subject = "an argument in " + s.place
	return f, true
}

// isCredentialArgument leaves out bare keys and tokens, which mostly name a record, a page or a coin.
func isCredentialArgument(path string) bool {
	w := words.Of(path)
	isPlain := w.Ends("password passwd passphrase secret apikey") || w.Has("api access auth bearer private refresh")
	return isPlain && secrets.IsHeldBy(strings.ToUpper(strings.Join(w, "_")))
}
