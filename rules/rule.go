// Package rules is the catalogue of what mcpscan reports, the data that its
// static checks run on, and the type of a finding.
package rules

// The rule ids.
const (
	CommandInjection    = "command-injection"
	ArgumentInjection   = "argument-injection"
	CodeInjection       = "code-injection"
	SQLInjection        = "sql-injection"
	PathTraversal       = "path-traversal"
	RequestForgery      = "request-forgery"
	URLInjection        = "url-injection"
	ExposedTransport    = "exposed-transport"
	SecretExposure      = "secret-exposure"
	SecretExfiltration  = "secret-exfiltration"
	UntrustedContent    = "untrusted-content"
	CapabilityViolation = "capability-violation"
	AnnotationMismatch  = "annotation-mismatch"
	ToolPoisoning       = "tool-poisoning"
	ToolShadowing       = "tool-shadowing"
	HiddenText          = "hidden-text"
	RugPull             = "rug-pull"
	HardcodedSecret     = "hardcoded-secret"
	SignatureMatch      = "signature-match"
	PowerfulTool        = "powerful-tool"
)
