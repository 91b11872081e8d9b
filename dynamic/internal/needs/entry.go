package needs

import (
	"net/url"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/session"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/text/words"
)

// This file starts a server with one of its README's client entries, and no part of another.

// isInEntry reports whether the setting is one to take from the README's main entry.
func isInEntry(pool *session.Pool, setting target.Setting) bool {
	t := pool.Target
	if t.Explicit || len(t.Entries) == 0 || !slices.Contains(t.Entries[0], setting.Name) {
		return false
	}
	name := words.Of(setting.Name)
	// These would only hide tools, or choose a transport, which the launch does.
	narrows := name.Has("tool toolset readonly transport") || name.Has("read") && name.Has("only")
	// A default address stays as it is, so that the README cannot vouch for where credentials go.
	address, err := url.Parse(setting.Example)
	repeatsDefault := err == nil && slices.Contains(pool.Hints.Hosts, strings.ToLower(address.Hostname()))
	return !narrows && (!repeatsDefault || isLocalOrExample(address.Hostname()))
}

// isLocalOrExample reports whether a host only stands for the user's own.
func isLocalOrExample(host string) bool { return words.Of(host).Has("example your my localhost") }

// isOfOtherEntry reports whether only other entries show the variable, and the source does not name it.
// Such a credential, set without the rest of its entry, may keep the server from starting.
func isOfOtherEntry(pool *session.Pool, name string) bool {
	hasIt := func(entry []string) bool { return slices.Contains(entry, name) }
	return slices.IndexFunc(pool.Target.Entries, hasIt) > 0 && !slices.Contains(pool.Hints.Env, name)
}
