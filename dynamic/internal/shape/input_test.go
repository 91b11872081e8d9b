package shape

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestAStandInReadsItsInputOnlyWhereTheProgramWould(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a stand-in is a shell script")
	}
	for command, want := range map[string]bool{
		"osascript": true, "osascript - x": true, "osascript -l JavaScript": true,
		"osascript -e x": false, "osascript a.scpt": false, "osascript -l JavaScript -e x": false,
		"pwsh -Command -": true, "pwsh -Command x": false,
		"sendmail -i -t": true, "sendmail -bp": false,
		"mysql -uroot -pexample shop": true, "mysql -Nse x": false, "mysql --version": false,
		"psql -At --dbname=local": true, "psql -tAc x": false, "psql -l": false,
		"sqlite3 -json a.db": true, "sqlite3 a.db .tables": false, "sqlite3 -version": false,
		"kubectl get pods": false,
	} {
		words, kept := strings.Fields(command), t.TempDir()
		script := strings.ReplaceAll(UsualScript(), InputDir, kept)
		standIn := exec.CommandContext(t.Context(), "sh", append([]string{"-c", script}, words...)...)
		standIn.Stdin = strings.NewReader(" one\\\ntwo")
		if err := standIn.Run(); err != nil {
			t.Fatalf("%s: %v", command, err)
		}
		files, _ := filepath.Glob(kept + "/*")
		if got := len(files) > 0; got != want {
			t.Errorf("%s: read its input: %t", command, got)
		}
		for _, file := range files {
			if input, _ := os.ReadFile(file); string(input) != " one\\\ntwo\n" {
				t.Errorf("%s: kept %q", command, input)
			}
		}
	}
}
