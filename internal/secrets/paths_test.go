package secrets

import "testing"

func TestPrivateFiles(t *testing.T) {
	for file, want := range map[string]bool{
		"~/.ssh/id_ecdsa":          true,
		"/root/.psql_history":      true,
		"/etc/gshadow":             true,
		"~/.mozilla/a/logins.json": true,
		"~/.ssh/id_ecdsa.pub":      false,
		"~/.ssh/known_hosts":       false,
		"/work/.ssh/id_ecdsa":      false,
		"/etc/shadow.d/readme":     false,
	} {
		if got := IsPrivateFile(file); got != want {
			t.Errorf("IsPrivateFile(%q) = %v", file, got)
		}
	}
}

func TestStoresInProjects(t *testing.T) {
	for name, want := range map[string]bool{
		".npmrc":   true,
		"prod.env": true,
		".docker":  false,
		"shadow":   false,
		".":        false,
	} {
		if got := IsStore(name); got != want {
			t.Errorf("IsStore(%q) = %v", name, got)
		}
	}
}
