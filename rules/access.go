package rules

// The ids of the rules in this file.
const (
	UnlistedTool    = "unlisted-tool"
	CallerConfusion = "caller-confusion"
	UnverifiedToken = "unverified-token"
)

// accessRules are about who may call what.
var accessRules = []Rule{
	{
		ID:       UnlistedTool,
		Title:    "A tool that is left out of the list still runs",
		Severity: High,
		CWE:      []int{425, 863},
		OWASP:    owaspAuth,
		Description: "A mode of the server, such as read-only, hides a tool from the list but does not refuse calls " +
			"to it. A caller that knows the name gets past the mode.",
		Grading: "High for a tool that changes things, in a launch that holds changes back. Low for one that only " +
			"reads and is missing from the usual launch's list. Medium otherwise.",
		Fix: "Do not register the tool in that mode, or make the same check when it is called.",
		Example: Example{
			Language: "js",
			Flawed: "onList(() => tools.filter(allowed))\n" +
				"onCall(({ name }) => tools.find((tool) => tool.name === name).run())",
			Fixed: "const offered = tools.filter(allowed)\n" +
				"onList(() => offered)\n" +
				"onCall(({ name }) => offered.find((tool) => tool.name === name).run())",
		},
	},
	{
		ID:       CallerConfusion,
		Title:    "One caller's token, session or data is used for another",
		Severity: High,
		CWE:      []int{488, 639},
		OWASP:    owaspAuth,
		Description: "An HTTP server keeps what belongs to one caller where the next caller's request finds it. " +
			"One user then acts with another's rights, or sees another's data.",
		Grading: "Medium when it is only read, or takes the session id of a server that logs no user in. A store " +
			"that is open to all callers is not reported.",
		Fix: "Keep a caller's token with its request, and tie each session to the caller that opened it.",
		Example: Example{
			Language: "js",
			Flawed:   "let token\napp.use((req, res, next) => { token = req.headers.authorization; next() })",
			Fixed: "const token = new AsyncLocalStorage()\n" +
				"app.use((req, res, next) => token.run(req.headers.authorization, next))",
		},
	},
	{
		ID:       UnverifiedToken,
		Title:    "A token is accepted that should be refused",
		Severity: High,
		CWE:      []int{287, 347},
		OWASP:    owaspAuth,
		Description: "An HTTP server asks for a token, but accepts one that has no valid signature, has expired " +
			"or was issued for another service.",
		Grading: "Only a server that refuses callers without a token is checked, and not one that passes the token " +
			"on to its upstream. Medium when it is only read, or may be for a service that the run did not reach.",
		Fix: "Verify the signature with the issuer's keys, and check the issuer, the audience and the expiry.",
		Example: Example{
			Language: "js",
			Flawed:   "const claims = decodeJwt(token)",
			Fixed:    "const { payload: claims } = await jwtVerify(token, keys, { issuer, audience })",
		},
	},
}
