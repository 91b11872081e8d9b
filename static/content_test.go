package static_test

import (
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/target/hint"
)

const (
	loadsArgument = "unsafe-deserialization critical"
	loadsFile     = "unsafe-deserialization high"
	mayLoad       = "unsafe-deserialization medium"
	entity        = "xml-external-entity high"
	operator      = "query-injection medium"
	script        = "query-injection high"
	pattern       = "regex-injection medium"
	replyAddress  = "request-forgery low"
)

func pythonReader(body string) string {
	const imports = `import base64, gzip, hmac, io, joblib, numpy, paramiko, pickle, pymongo
import sys, tarfile, torch, yaml, zipfile
from lxml import etree
`
	return imports + strings.Replace(pythonServer(body), "a: str,", "a: str, loose,", 1)
}

func TestPythonReadersAndQueries(t *testing.T) {
	const entries = "archive = zipfile.ZipFile(a)\nfor name in archive.namelist():\n    "
	const reply = "found = httpx.get('https://api.example.test/file').json()\n"
	checkTwins(t, "server.py", pythonReader, []twin{
		{`pickle.loads(base64.b64decode(a))`, loadsArgument},
		{`json.loads(base64.b64decode(a))`, clean},
		{"with open(a, 'rb') as f:\n    pickle.load(f)", anyPath + ", " + loadsFile},
		{`pickle.loads(Path(a).read_bytes())`, anyPath + ", " + loadsFile},
		{`pickle.load(gzip.open(a))`, anyPath + ", " + loadsFile},
		{`pickle.load(open("/srv/cache.pkl", "rb"))`, clean},
		{`pickle.load(open(ROOT / e, "rb"))`, clean},
		{`joblib.load(ROOT / os.path.basename(a))`, mayLoad},
		{`pickle.load(io.BytesIO(httpx.get(a).content))`, anyURL + ", " + loadsFile},
		{`torch.load(a, weights_only=False)`, loadsFile},
		{`torch.load(a)`, mayLoad},
		{`torch.load(a, weights_only=True)`, clean},
		{`numpy.load(a, allow_pickle=True)`, loadsFile},
		{`numpy.load(a)`, clean},
		{`yaml.load(a, Loader=yaml.Loader)`, loadsArgument},
		{`yaml.load(a, Loader=yaml.SafeLoader)`, clean},

		{`etree.fromstring(a.encode(), etree.XMLParser(resolve_entities=True))`, entity},
		{`etree.parse(a, parser=etree.XMLParser(resolve_entities=True))`, entity},
		{`etree.fromstring(a.encode(), etree.XMLParser(resolve_entities=False))`, clean},

		{`tarfile.open(a).extractall(ROOT)`, anyPath},
		{`tarfile.open(a).extractall(ROOT, filter="data")`, clean},
		{`zipfile.ZipFile(a).extractall(ROOT)`, clean},
		{entries + `open(os.path.join(ROOT, name), "wb")`, escape},
		{entries + `open(os.path.join(ROOT, os.path.basename(name)), "wb")`, clean},
		{entries + "to = (ROOT / name).resolve()\n    if to.is_relative_to(ROOT):\n        to.write_bytes(b'')", clean},

		{entries + `os.symlink(archive.read(name).decode(), ROOT / "link")`, anyPath},
		{entries + "to = archive.read(name).decode()\n    if '/' not in to:\n        os.symlink(to, 'link')", clean},

		{reply + `httpx.get(found["download_url"])`, replyAddress},
		{reply + "if urlparse(found['url']).hostname == 'api.example.test':\n    httpx.get(found['url'])", clean},
		{reply + `(ROOT / found["path"]).write_text("")`, anyPath},
		{reply + `(ROOT / found["filename"]).write_text("")`, anyPath},
		{reply + `(ROOT / Path(found["filename"]).name).write_text("")`, clean},
		{reply + `(ROOT / found["id"]).write_text("")`, clean},
		{reply + `os.system("touch " + found.get("name"))`, "command-injection low"},

		{`users.find_one({"name": loose})`, operator},
		{`users.find_one({"name": a})`, clean},
		{`users.find_one({"name": {"$eq": loose}})`, clean},
		{`users.find({"$where": f"this.name == '{a}'"})`, script},
		{`httpx.post("https://a.test", json={"query": '{ user(name: "%s") { id } }' % a})`, script},
		{"if '\"' not in a:\n    client.execute('{ user(name: \"%s\") { id } }' % a)", clean},
		{"if not any(c in a for c in '\\r\\n'):\n    relay.sendmail('a', 'b', 'Subject: ' + a)", clean},
		{"if hmac.compare_digest(loose, sign(a)):\n    pickle.loads(base64.b64decode(a))", clean},
		{`re.search(f"^owner: {a}$", "text")`, pattern},
		{`paramiko.SSHClient().exec_command("ls " + a)`, shell},
		{`paramiko.SSHClient().exec_command("ls -- " + shlex.quote(a))`, clean},
		{`print(os.environ["API_KEY"], file=sys.stderr)`, "secret-storage medium"},
		{`print(os.environ["API_KEY"][:4], file=sys.stderr)`, clean},
	})
}

func typescriptReader(body string) string {
	const imports = `import AdmZip from "adm-zip"; import libxml from "libxmljs2";
import { MongoClient } from "mongodb";
import serialize from "node-serialize"; import { Client } from "ssh2";
const users = new MongoClient("mongodb://db.test").db().collection("users");
`
	server := strings.Replace(typescriptServer(body), "{ a: z.string(),", "{ a: z.string(), loose: z.any(),", 1)
	return imports + strings.Replace(server, "({ a,", "({ a, loose,", 1)
}

func TestTypeScriptReadersAndQueries(t *testing.T) {
	const entries = `for (const entry of new AdmZip(a).getEntries()) `
	const reply = `const found = await (await fetch("https://api.example.test/file")).json();`
	checkTwins(t, "server.ts", typescriptReader, []twin{
		{`serialize.unserialize(Buffer.from(a, "base64").toString())`, loadsArgument},
		{`serialize.unserialize(await fs.readFile(a, "utf8"))`, anyPath + ", " + loadsFile},
		{`libxml.parseXml(a, { noent: true })`, entity},
		{`libxml.parseXml(a)`, clean},
		{entries + `await fs.writeFile(path.join(root, entry.entryName), "")`, escape},
		{entries + `{ const to = path.resolve(root, entry.entryName);
			if (to.startsWith(root + path.sep)) await fs.writeFile(to, "") }`, clean},
		{entries + `await fs.symlink(entry.getData().toString(), "/srv/link")`, anyPath},
		{entries + `await fs.writeFile("/srv/file", entry.getData().toString())`, clean},
		{reply + `await fetch(found.next)`, replyAddress},
		{reply + `if (found.next.startsWith("https://api.example.test/")) await fetch(found.next)`, clean},
		{reply + `await fs.writeFile(path.join(root, String(found.name ?? "file")), "")`, anyPath},
		{reply + `await fs.writeFile(path.join(root, path.basename(found.name)), "")`, clean},
		{reply + `if (found.name === a) execSync("ls " + a)`, clean},
		{`users.find({ name: loose })`, operator},
		{`users.findOne({ $or: [{ name: loose }] })`, operator},
		{`users.findOne({ name: a })`, clean},
		{`users.findOne({ name: String(loose) })`, clean},
		{`if (typeof loose === "string") users.findOne({ name: loose })`, clean},
		{`users.find({ $where: ~this.name == '${a}'~ })`, script},
		{`users.find({ name: { $regex: a } })`, pattern},
		{`client.request(gql~query { user(name: "${a}") { id } }~)`, script},
		{`client.request(gql~query ($a: String) { user(name: $a) { id } }~, { a })`, clean},
		{`new RegExp(a, "i")`, pattern},
		{`new Client().exec("ls " + a)`, shell},
		{`execFile("ssh", ["-p", "22", "build.test", "ls", a])`, shell},
		{`execFile("kubectl", ["exec", "web", "--", "sh", "-c", "ls " + a])`, shell},
		{`execFile("docker", ["logs", "ssh", "web", "--", a])`, clean},
		{`spawn("sendmail", ["-t"], { input: ~Subject: ${a}\n\nHello~ })`, "header-injection high"},
		{`spawn("psql", [], { input: ~SELECT 1 FROM t WHERE a = '${a}'~ })`, sql},
		{`spawn("psql", ["-c", "COPY t FROM STDIN"], { input: "1," + a })`, clean},
		{`socket.write(~GET / HTTP/1.1\r\nHost: a.test\r\nX-Name: ${a}\r\n\r\n~)`, "header-injection medium"},
		{`if (!/[\r\n]/.test(a)) socket.write(~GET / HTTP/1.1\r\nX-Name: ${a}\r\n\r\n~)`, clean},
		{`notes.write(~Subject: ${a}\n~)`, clean},
		{`console.error(JSON.stringify({ key: process.env.API_KEY }))`, "secret-storage medium"},
		{`console.error(Object.keys({ key: process.env.API_KEY }), !!process.env.API_KEY)`, clean},
	})
}

func TestAGuardedReaderIsStillADangerousLine(t *testing.T) {
	needParsers(t)
	for body, kind := range map[string]hint.SinkKind{
		`yaml.load(a, Loader=yaml.SafeLoader)`:            hint.LoadsObjects,
		`etree.fromstring(a)`:                             hint.ParsesXML,
		`tarfile.open(a).extractall(ROOT, filter="data")`: hint.UnpacksArchive,
		`re.compile(re.escape(a))`:                        hint.CompilesPattern,
		`users.find_one({"name": a})`:                     hint.BuildsQuery,
		`relay.sendmail("a", "b", "To: " + quote(a))`:     hint.WritesHeader,
	} {
		result := analyze(t, tree{"server.py": pythonReader(body)}.write(t))
		if tool := result.Hints.Tool("lookup"); !tool.Reaches(kind) || verdict(result) != clean {
			t.Errorf("%s: got the lines %v and the verdict %q", body, tool.Sinks, verdict(result))
		}
	}
}

func TestReadOnlySQLIsLeftToADatabaseThatRefusesWrites(t *testing.T) {
	server := func(address string) string {
		return `import sqlite3
@mcp.tool()
def read_query(sql: str):
    """Runs a read-only SQL query."""
    if sql.split()[0].upper() in ("SELECT", "WITH"):
        return sqlite3.connect("` + address + `", uri=True).execute(sql)
`
	}
	checkTwins(t, "server.py", server, []twin{
		{"file:a.db", "annotation-mismatch medium, " + statedJob},
		{"file:a.db?mode=ro", statedJob},
	})
}

const goReader = `package main
import (
	"archive/tar"; "archive/zip"; "context"; "os"; "path/filepath"; "regexp"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.mongodb.org/mongo-driver/mongo"
)
type input struct { Text string; Loose any }
var users *mongo.Collection
func unzip(name string, isAllowed func(string) bool) {
	archive, _ := zip.OpenReader(name)
	for _, entry := range archive.File {
		if isAllowed(entry.Name) { os.Create(filepath.Join("/srv", entry.Name)) }
	}
}
func untar(name string) {
	file, _ := os.Open(filepath.Join("/srv", filepath.Base(name)))
	entry, _ := tar.NewReader(file).Next()
	os.Create(filepath.Join("/srv", entry.Name))
}
func main() {
	type call = *mcp.CallToolRequest
	mcp.AddTool(nil, &mcp.Tool{Name: "zip"}, func(_ context.Context, _ call, in input) any {
		unzip(in.Text, func(string) bool { return true }); return nil })
	mcp.AddTool(nil, &mcp.Tool{Name: "checked_zip"}, func(_ context.Context, _ call, in input) any {
		unzip(in.Text, filepath.IsLocal); return nil })
	mcp.AddTool(nil, &mcp.Tool{Name: "tar"}, func(_ context.Context, _ call, in input) any {
		untar(in.Text); return nil })
	mcp.AddTool(nil, &mcp.Tool{Name: "search"}, func(_ context.Context, _ call, in input) any {
		regexp.MatchString(in.Text, "text"); return nil })
	mcp.AddTool(nil, &mcp.Tool{Name: "untyped"}, func(c context.Context, _ call, in input) any {
		return users.Find(c, map[string]any{"name": in.Loose}) })
	mcp.AddTool(nil, &mcp.Tool{Name: "typed"}, func(c context.Context, _ call, in input) any {
		return users.Find(c, map[string]any{"name": in.Text}) })
	mcp.AddTool(nil, &mcp.Tool{Name: "script"}, func(c context.Context, _ call, in input) any {
		return users.Find(c, []mongo.E{{Key: "$where", Value: "this.name == '" + in.Text + "'"}}) })
}
`

func TestGoReadersAndQueries(t *testing.T) {
	if testing.Short() {
		t.Skip("it has go list compile the archive packages")
	}
	server := goModule()
	server["go.mod"] += "require go.mongodb.org/mongo-driver v0.0.0\n" +
		"replace go.mongodb.org/mongo-driver => ./testdata/db\n"
	server["testdata/db/go.mod"] = "module go.mongodb.org/mongo-driver\ngo 1.24\n"
	server["testdata/db/mongo/mongo.go"] = `package mongo
type E struct { Key string; Value any }
type Collection struct{}
func (*Collection) Find(context, filter any) error { return nil }
`
	server["main.go"] = goReader
	resolved, err := target.Resolve(server.write(t).Dir, nil)
	if err != nil {
		t.Fatal(err)
	}
	result := analyze(t, resolved)
	var got []string
	for _, f := range flows(result) {
		got = append(got, f.Tool+": "+f.Rule+" "+f.Severity.String())
	}
	want := []string{
		"zip: " + escape, "tar: " + escape, "search: regex-injection low", "untyped: " + operator, "script: " + script,
	}
	if strings.Join(got, "\n") != strings.Join(want, "\n") || len(result.Skipped) > 0 {
		t.Errorf("got %q, want %q; skipped %v", got, want, result.Skipped)
	}
}
