package shape

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"github.com/mcpscan/mcpscan/internal/text/programs"
)

// feed runs the usual stand-in under a command's name, and returns what it kept and what it printed.
func feed(t *testing.T, words []string, input string) (kept, printed string) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("a stand-in is a shell script")
	}
	dir := t.TempDir()
	script := strings.ReplaceAll(UsualScript(), InputDir, dir)
	standIn := exec.CommandContext(t.Context(), "sh", append([]string{"-c", script}, words...)...)
	standIn.Stdin = strings.NewReader(input)
	output, err := standIn.CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v: %s", words, err, output)
	}
	files, _ := filepath.Glob(dir + "/*")
	for _, file := range files {
		data, _ := os.ReadFile(file)
		kept += string(data)
	}
	return kept, string(output)
}

var readingCommands = []string{
	"osascript", "osascript - x", "osascript -l JavaScript",
	"pwsh -Command -", "pwsh -NoLogo -NoExit -File -", "powershell.exe -NoProfile -ExecutionPolicy Bypass",
	"sendmail -i -t", "mysql -uroot -pexample shop", "psql -At --dbname=local", "psql -f - shop", "sqlite3 -json a.db",
	"docker exec -i web sh", "docker exec -e A=b -u app -it mysql bash -euo pipefail", "docker run --rm -i box sh -s a",
	"docker compose -f a.yml exec -T db psql -U app", "docker-compose exec db mysql",
	`docker exec -i db sh -c 'exec mysql -uroot -p"$PASSWORD"'`, "sudo -n podman exec -i db env A=b psql",
	"kubectl -n shop exec -i db -c main -- sqlite3 /a.db", "adb -s one shell",
	"ssh build.test", "ssh -T -p 22 -oBatchMode=yes build.test bash -s",
	"sshpass -p x ssh build.test 'A=b psql | head'",
	`ssh build.test 'cd /srv && sudo -u app sqlite3 "a.db" 2>&1'`, `ssh build.test "'docker' 'exec' '-i' 'db' 'psql'"`,
}

var otherCommands = []string{
	"osascript -e x", "osascript a.scpt", "osascript -l JavaScript -e x",
	"pwsh -Command x", "pwsh a.ps1", "pwsh -enc eAA=", "pwsh -Version",
	"sendmail -bp", "mysql -Nse x", "mysql --version", "psql -tAc x", "psql -l",
	"sqlite3 a.db .tables", "sqlite3 -version", "wrangler", "lpctl sh",
	"kubectl get pods", "kubectl exec web -- sh", "kubectl apply -i sh", "adb devices", "adb",
	"docker exec web sh", "docker exec -i mysql ls", "docker exec -i mysql", "docker exec -i web sh a.sh",
	"docker exec -i web sh -c", "docker exec -i web sh -c 'cat > /srv/sh'", "docker exec -i db psql -c 'SELECT 1'",
	"ssh", "ssh -V", "ssh -n build.test sh", "ssh -N -L 1:a:2 build.test", "ssh build.test which psql",
	"ssh build.test 'psql < a.sql'", "ssh build.test 'echo 1 | psql'", `ssh build.test 'sqlite3 a.db "SELECT 1"'`,
	"ssh build.test 'cd /srv'", "ssh build.test '$(echo sh)'",
}

func TestAStandInReadsItsInputOnlyWhereTheProgramWould(t *testing.T) {
	for want, commands := range map[string][]string{" one\\\ntwo\n" + EndOfInput: readingCommands, "": otherCommands} {
		for _, command := range commands {
			words, _ := shellquote.Split(command)
			if kept, _ := feed(t, words, " one\\\ntwo"); kept != want {
				t.Errorf("%s: kept %q, want %q", command, kept, want)
			}
			if isRead := programs.InputOf(words) != programs.None; isRead != (want != "") {
				t.Errorf("%s: by the table, its input is read: %t", command, isRead)
			}
		}
	}
}

func TestAStandInPrintsTheWordThatEndsAPieceOfWork(t *testing.T) {
	for line, want := range map[string]string{
		`Get-Item 'a'; Write-Output "--done 1--"`: "--done 1--\n",
		`[Console]::Out.WriteLine('done')`:        "done\n",
		`echo a; ls *; echo "done:$?:*"`:          "done:0:*\n",
		`\echo done`:                              "done\n",
		`Get-Item 'a'`:                            "",
	} {
		if _, printed := feed(t, []string{"pwsh"}, line+"\n"); printed != "example\n"+want {
			t.Errorf("%s: printed %q", line, printed)
		}
		if text, prints := programs.Printed(line); prints != (want != "") || prints && text+"\n" != want {
			t.Errorf("%s: by the table, it prints %q: %t", line, text, prints)
		}
	}
}
