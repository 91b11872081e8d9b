package target

import (
	"os"
	"os/user"
	"path/filepath"
	"testing"
)

func TestAUsersOwnPackagesAreFoundUnderSudo(t *testing.T) {
	t.Setenv("PYTHONUSERBASE", "/opt/own")
	if got := userBase(); got != "/opt/own" {
		t.Errorf("with PYTHONUSERBASE it is %s", got)
	}
	caller, err := user.Lookup("daemon")
	if err != nil || os.Geteuid() != 0 {
		t.Skip("the rest needs root and another user")
	}
	t.Setenv("PYTHONUSERBASE", "")
	t.Setenv("SUDO_UID", caller.Uid)
	if got := userBase(); got != filepath.Join(caller.HomeDir, ".local") {
		t.Errorf("under sudo it is %s", got)
	}
}
