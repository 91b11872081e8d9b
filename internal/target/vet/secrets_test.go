package vet

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func parseEntry(t *testing.T, file, list, name string, entry any) Server {
	t.Helper()
	text, _ := json.Marshal(object{list: object{name: entry}})
	servers, _, err := parseList(file, text)
	if err != nil || len(servers) != 1 {
		t.Fatalf("%s: %v, %v", text, servers, err)
	}
	return servers[0]
}

// Each part of a password holds "qz", so that a leak of any part shows.
func TestNoPasswordOfAConfigIsKept(t *testing.T) {
	check := func(name string, entry object) {
		t.Helper()
		s := parseEntry(t, "/nowhere/mcp.json", "mcpServers", name, entry)
		if strings.Contains(fmt.Sprint(s, describe(s)), "qz") {
			t.Errorf("%v gives %s: %s", entry, s, describe(s))
		}
	}
	for _, args := range [][]string{
		{"-p", "qzsecret"}, {"-pqzsecret"}, {"-p=qz1"}, {"-u", "root", "-p", "qz=qz"}, {"-k", "qz"}, {"-a", "qz"},
		{"-t", "qz-81"}, {"-u", "ada:qz"}, {"--password", "qz=qz"}, {"--password", "-qz1"}, {"--pwd", "qz"},
		{"--remote-password=qz"}, {"--header", "X-Api-Key: qz qz"}, {"-H", "Cookie: a=qz; b=qz"},
	} {
		check("a", object{"command": "npx", "args": append([]string{"-y", "pkg"}, args...)})
		check("a", object{"command": "db-server", "args": args})
	}
	for _, value := range []string{
		"Server=db.test;User Id=sa;Password=qz qz&qz;Encrypt=true", "Password=qz qz;Server=db.test",
		"Driver={SQL Server};Uid=sa;Pwd={qz;x=qz};", `Server=db.test;Password="qz;x=qz"`,
		"Server=db.test;Password=qz$QZ{qz}qz",
		"AccountName=a;AccountKey=qz/qz==;EndpointSuffix=b", "jdbc:mysql://db.test/a?user=ada&password=qz;qz&ssl=1",
		"jdbc:sqlserver://db.test;user=sa;password=qz", "jdbc:oracle:thin:ada/qz@db.test:1521:x",
		"ada/qz@db.test:1521/x",
		"ada:qz@qz@tcp(db.test:3306)/a", "ada:qz@/a", "ada:qz@db.test:5432", "host=db.test password=qz,qz dbname=a",
		`host=db.test password='qz \'qz' dbname=a`, "db.test:6379,password=qz,ssl=true", "redis://:qz@db.test",
		"postgres://ada@corp:qz/qz#qz@db.test/a", "https://qz@git.test/a", "https://h.test/a?sv=1&sig=qz",
		"Authorization: Basic qz", "Bearer qz", "mysql -u root -pqz a", "${URL:-postgres://ada:qz@db.test}",
		`{"db": {"password": "qz \"qz\", qz", "port": 1}}`, `{"tokens": {"work": "qz"}}`, `{"apiKeys": ["qz", "qz"]}`,
		`[{"dsn": "Server=a;Password=qz"}]`, `{"args": ["-p", "qz1"]}`, `{'password': 'qz qz'}`,
		`{"inner": "{\"secret\": \"qz\"}"}`,
	} {
		check("a", object{
			"command": "npx",
			"args":    []string{"pkg", value, "--db=" + value},
			"env":     object{"DB": value},
		})
		check("a", object{"url": "https://h.test", "headers": object{"X-Db": value}})
	}
	check("a", object{"command": "npx", "args": []string{"--token", "qz", "--api-key", "qz", "pkg"}})
	check("a", object{"command": "sh", "args": []string{"-c", "DB_PASS=qz db-server -p qz1"}})
	check("a", object{"command": "uv", "args": []string{"run", "a", "--token", "qz"}})
	check("a", object{"command": "npx", "args": []string{"https://h.test/a.tgz?token=qz"}})
	check("a", object{"command": "db-server --password qz", "args": []string{"a"}})
	check("a", object{"command": "env", "args": []string{"DB_PASS=qz", "db-server"}})
	check("a", object{
		"command": "a",
		"env":     object{"DB": object{"password": "qz"}, "CACHE_PASSWORD": "/qz", "API_KEY_2": "qz"},
	})
	check("postgres://ada:qz@db.test", object{"command": "a"})

	for file, text := range map[string]string{"a.json": `{"password": "qz\qz"}`, "a.toml": "password = 1qz"} {
		if _, _, err := parseList(file, []byte(text)); err == nil || strings.Contains(err.Error(), "qz") {
			t.Errorf("%s: %v", file, err)
		}
	}
}

func TestWhatIsNoSecretIsKept(t *testing.T) {
	for _, line := range []string{
		"-p 8080 -t stdio", "-port 80 -profile=dev -t issues,repos", "--max-tokens 100 --auth-mode none",
		"http://h.test:80/a?to=ada@h.test", "Server=db.test;Encrypt=true", `{"auth":false,"host":"db.test"}`,
		"--with npm:pkg@1 @scope/pkg@1.2.3 git@h.test:a/b",
	} {
		args := strings.Fields(line)
		if got := strings.Join(portableArgs(args), " "); got != line {
			t.Errorf("%s became %s", line, got)
		}
	}
	const want = "DB=Server=db.test;Password=${DECOY:DB_TOKEN};Encrypt=true"
	if got := portableVariable("DB", "Server=db.test;Password=a b;Encrypt=true"); got != want {
		t.Errorf("got %s", got)
	}
}
