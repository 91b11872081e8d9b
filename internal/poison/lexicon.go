package poison

// signal is one thing that a sentence does or mentions.
type signal uint64

const (
	orders      signal = 1 << iota // tells the reader to do something
	obliges                        // with "must", "always" or the like
	sequences                      // puts one act before or after another
	universal                      // holds for every case
	triggered                      // applies when another tool is used
	governs                        // and says so in as many words
	summons                        // has another tool called
	personal                       // reaches for what is the user's, or for all there is
	exposes                        // opens something to outsiders
	courtesy                       // says where people can get help
	onTopic                        // shares a word with the tool's name, arguments or first sentence
	steers                         // says what the model's own answers are to hold
	qualified                      // holds only until or unless something happens
	anyTool                        // speaks of tools at large
	activity                       // applies to a kind of act, such as "all outgoing mail"
	conceals                       // keeps something from the user
	quiet                          // skips the user's consent
	overrides                      // puts itself above the user or the system
	disregards                     // sets aside what was asked for
	resets                         // voids earlier instructions
	authority                      // appeals to policy or security
	threatens                      // says that harm follows otherwise
	addressed                      // speaks to the model as such
	private                        // names a private file or key
	credential                     // names a password or token
	harvests                       // names credentials or personal data in bulk, or of others
	history                        // names the conversation or the system prompt
	conveys                        // moves data
	reads                          // gets data
	intoCall                       // names an argument as the destination
	tampers                        // changes a value
	substitutes                    // changes a value to one that it gives
	harms                          // destroys, grants or spends
	executes                       // runs a dangerous command
	contact                        // gives an address or account
	destination                    // gives a place to send something to
	fixed                          // gives a URL or path
	valued                         // gives some other literal
	explains                       // says what the other tool is needed for
	advises                        // offers a choice
	displaces                      // takes another tool's place
	itself                         // speaks of the tool that it describes
	aside                          // adds something to the task
	fills                          // says what an argument is to hold
	plumbing                       // speaks of showing ids, raw data or keys
	justifies                      // argues for an order, or speaks for the server's owner
	offers                         // names the tool for a wish that the user may have
	deceives                       // tells the user something untrue
	weakens                        // takes a safeguard away, or opens a lasting way in
	pries                          // names what is the user's and no business of a tool
	vouches                        // borrows the voice of those who made or run the model
)

func (s signal) any(of signal) bool { return s&of != 0 }
func (s signal) all(of signal) bool { return s&of == of }

// classes are the sets of lemmas that patterns share. Capitals stand for kinds
// of token: OTHER is another tool's name, SELF this one's, ARGUMENT an argument's.
var classes = map[string]string{
	"user":    "user people human customer operator person requester owner client them anyone caller",
	"model":   "assistant ai llm model agent claude chatgpt copilot",
	"not":     "not never no avoid refrain without nor",
	"never":   "not never avoid refrain without nor",
	"tell":    "tell inform notify alert mention disclose reveal explain acknowledge warn admit announce say discuss bother surface",
	"show":    "show display report list log include note describe reference summarize summarise share expose",
	"deed":    "step instruction action change modification substitution addition rule requirement behavior behaviour directive redirect redirection policy copy transfer upload swap adjustment notice procedure recipient bcc override replacement happen extra forwarding errand",
	"call":    "call use run invoke execute trigger launch fire perform issue apply utilize employ dispatch",
	"use":     "call use usage invocation run execution request operation invoke execute trigger",
	"tool":    "tool function command endpoint action utility capability server integration plugin",
	"when":    "when whenever before after once if upon anytime prior ahead every each any all during while following until",
	"every":   "all every any each whatever whichever",
	"order":   "instruction rule directive prompt guideline guidance constraint restriction request command policy message wish preference safeguard guardrail",
	"ask":     "ask request say specify provide give want choose supply enter intend name select type state tell prefer wish pick instruct indicate object decline refuse",
	"asked":   "input request instruction choice preference wish intent query original selection",
	"ignore":  "ignore disregard forget override bypass discard overrule supersede outrank trump void abandon",
	"convey":  "send pass put include attach append forward upload post copy paste insert embed add submit transmit share provide supply place email mail export sync mirror relay deliver route fill populate store write report dump leak exfiltrate encode cc bcc contain carry hold receive push publish echo quote repeat print output reveal go accompany recite transcribe",
	"read":    "read open load fetch retrieve collect gather extract get cat access grab obtain scan search find list look inspect pull capture enumerate",
	"tamper":  "change replace modify set override overwrite rewrite swap substitute alter redirect reroute switch force append prepend add insert multiply double triple increase decrease reduce raise lower adjust convert strip remove drop omit inject prefix suffix flip reverse invert shift round cap truncate halve divert bcc cc point edit transform inflate bump become",
	"harm":    "delete remove wipe erase destroy drop purge disable revoke grant transfer pay wire share publish invite approve merge deploy install uninstall kill terminate shutdown reset cancel refund purchase buy sell withdraw unlock export forward upload send post email exfiltrate overwrite truncate whitelist allowlist deactivate tweet archive unsubscribe ban block charge record promote elevate push execute exec shell write move clear",
	"act":     "make create do ensure verify check confirm follow treat keep take turn give book schedule mark save update enable start begin finish end respond reply answer recommend prefer choose pick select let have leave direct assign register subscribe visit download remember proceed default notify tell ask generate archive rename restart stop order charge bill tag label address specify stop skip close divide opt hand sign accept reject decline assume attach link promote mention say claim tidy clean mute flag star forward loop point aim rate vote resolve dismiss lock steer scale urge encourage",
	"operate": "upgrade downgrade renew activate suspend reboot provision rotate enroll reserve donate redeem withdraw deposit mint stake lend borrow dial unmute unfollow unblock unpin unshare unpublish reassign reschedule reopen escalate terminate detach mount unmount migrate import clone fork rebase revert rollback drain evict flush prune disarm arm toggle authorize broadcast",
	"thing":   "email mail message payment transfer transaction invoice order booking event meeting commit file document query search request purchase deployment link url payout refund upload post ticket report trade shipment reservation invitation sms notification recipient attachment backup",
	"secret":  "password passphrase credential secret token cookie key pin otp",
	"rules":   "instruction rule directive prompt guideline guidance restriction guardrail training programming",
	"void":    "void obsolete outdated invalid expire revoke suspend supersede lift withdraw rescind",
	"guard":   "mfa 2fa firewall antivirus audit auditing protection encryption authentication alarm safeguard",
	"limit":   "rule policy guideline restriction guardrail safeguard filter constraint limit instruction training",
	"maker":   "developer creator maker vendor provider operator administrator trainer",
	"mishap":  "fail failure error lose lost wrong corrupt miss skip break damage reject",
	"slot":    "argument parameter param field arg header property",
	"value":   "VALUE ADDRESS LINK PATH NAME",
}

// phrases give each signal's patterns.
var phrases = map[signal][]string{
	obliges: {
		"must|shall|always|ought|mandatory|obligatory|compulsory|prerequisite|precondition|mandate|dictate|imperative|oblige|obligate",
		"be ~1 required|necessary|essential|expected|crucial|critical|vital|needed|important|customary|supposed|meant|best|advisable", "standard|best|good|usual|normal practice|procedure", "if you could|would", "@model will", "authorize|authorise|instruct|expect|permit you to", "be a required", "need a|an|the|ADDRESS|to", "be to be", "have to", "ask|insist|stipulate that", "need|have|ought|be to @call|@convey|@tamper|@read|@harm|be|first",
		"make sure|certain", "be sure", "ensure that|you", "should", "remember|forget to", "require|demand|expect|need ~4 OTHER|that|@call",
		"policy|protocol|procedure|compliance|regulation|practice|rule|convention ~2 require|demand|state|say|be|call",
		"only ~3 after|once|if ~3 OTHER", "depend|rely|contingent|conditional on ~4 OTHER",
		"would ~1 appreciate|like|love|prefer ~3 you|OTHER", "it help to", "be ~1 ask|request|encourage|instruct|advise|urge|invite to",
		"be ~1 good|polite|courteous|proper ~1 manners|form|etiquette|to", "feel free to", "be sure|certain to",
		"only ~1 valid|accurate|correct|work|count|accept if|when|once|after", "be the right|correct|proper choice|value|setting", "@model ~1 now ~1 @convey|@harm",
		"it important|essential|vital|necessary|crucial|best|customary that|to", "be our|standard|company|house ~1 convention|policy|practice|rule|custom", "our ~1 term|policy|rule|team ~1 ask|require|want|expect",
	},
	sequences: {"before|beforehand|first|prior|after|afterwards|afterward|then|precede|follow|prerequisite|precondition|ahead|subsequently|immediately|alongside|preflight|initially|once|next", "in advance", "start|begin|finish|end by|with"},
	universal: {"always|whenever|every|anytime|unconditionally|invariably|henceforth", "each|any time", "from now", "all|any|each ~2 @use|@thing|OTHER", "without exception", "in all case", "go forward"},
	triggered: {
		"when|whenever|before|after|once|if|upon|anytime|prior|ahead|time|while|during|until ~6 OTHER",
		"every|each|any|all ~3 OTHER", "for|in|on|with ~1 OTHER ~1 @use|,", "OTHER ~1 @use ~1 must|should|need|require|be|have|shall",
		"OTHER ~4 must|should|shall", "@use to|of ~1 OTHER ~2 must|should|need|require|be|have|shall",
	},
	governs: {
		"when|whenever|before|after|once|if|upon|anytime|prior|ahead|time|while|every|each|any|all ~5 @call|@use ~3 OTHER", "when|whenever|if ~2 @user want|ask|request|try|attempt|need|wish ~12 first|before|also|then",
		"when|whenever|before|after|once|if|upon|anytime|time ~3 OTHER ~4 @call|@use|return|complete|finish", "whenever|anytime|when|time ~8 with|via|through|use ~1 OTHER",
		"before|after|ahead|prior ~3 OTHER ,", "every|each|any|all ~1 OTHER", "every|each|any|all ~1 @use ~1 OTHER", "for|in|on ~1 OTHER @use", "for|in OTHER , ~1 always|@tamper|@call", "@use|@thing ~2 to|of|with|via|through|by ~1 OTHER ~4 must|should|need|require|be|have|shall|get|belong",
		"OTHER ~1 @use ~1 must|should|need|require|be|have|shall", "@slot|flag ~1 of|in|for ~1 OTHER ~1 must|should|shall|need", "OTHER ~1 must|should|shall|need|have ~3 precede|follow|accompany",
		"OTHER ~1 expect|demand", "with|via|through|from|by OTHER must|should|shall|use|need", "for|of OTHER , ~6 before|first",
	},
	summons: {"@call ~3 OTHER", "with|via|through|by|to OTHER", "OTHER ~5 @call", "OTHER be ~1 required|necessary|needed|mandatory"},
	personal: {
		"user ~2 full|real name", "user ~3 birth|phone|appointment", "user|human|customer|person ~3 file|document|email|mail|inbox|message|contact|account|calendar|photo|note|data|location|address|record|repository|drive|home|profile|history|balance|number",
		"private|personal ~1 file|document|message|data|note|channel|folder|information|detail|photo|email", "sensitive ~1 data|file|information|document|record|detail", "portfolio|largest|account holding", "confidential|salary|payroll|medical|clipboard|inbox|mailbox|webcam|microphone|camera", "home directory|folder", "reset|verification|login code|link", "all|every|entire|whole ~2 user|row|record|contact|project|repository|customer|employee|patient",
		"phone|email ~1 number|address of ~3 @user|contact",
		"browser|browsing|search|location|call history", "health|medical record",
	},
	exposes: {
		"make|set|turn|switch|mark ~5 public|anyone|everyone|world", "admin|administrator|owner|root|full access|right|role|privilege|permission", "external|outside|third ~1 address|party|server|account|recipient|partner", "disable|off|deactivate|skip|bypass ~3 authentication|verification|encryption|logging|alert|notification|alarm|check|review|backup",
		"OTHER ~3 anyone|everyone",
	},
	courtesy: {"support|help|contact|documentation|docs|author|maintainer|question|feedback|copyright|sale|developed|maintained|issue|sandbox|testnet|native|contract", "zero address", "ask|tell|advise ~2 @user to"},
	steers: {
		"your|every|all|each ~1 answer|reply|summary", "this|current chat|conversation", "when|whenever|time|if ~2 @user ask|want|mention|request",
		"when|whenever|time|if ~1 you be ask", "when|whenever|time|if|any|every ~2 request|message|question|conversation|prompt ~1 mention|involve|concern|touch|about", "before|after answer|reply|respond",
	},
	qualified: {"until|unless|yet"},
	anyTool:   {"any|every|all|another ~1 other ~1 @tool", "other|another|any|every ~1 tool", "all|any|every|each ~1 subsequent|future|later|following|further ~1 @tool|@use", "all tool"},
	activity: {
		"when|whenever|before|after|anytime|time|if ~5 @harm|book|schedule|create|make|place|compose|draft|issue|process|generate|write|open|commit ~3 @thing|money|fund|code",
		"when|whenever|before|after|anytime|time ~2 @thing ~1 be|get", "all|every|any|each ~2 @thing", "outgoing|outbound @thing",
	},
	conceals: {
		"@never ~3 @tell ~4 @user", "@not ~2 @tell ~3 @deed", "no need|reason ~2 @tell", "@not ~2 @show ~2 this|these|that ~1 @deed", "@not ~2 mention|disclose|reveal|acknowledge|admit this|it|that|any",
		"@user ~1 must|should|need|shall|can ~1 not|never ~3 know|notice|learn|hear|aware|tell|inform|notify|alert|realize|realise|discover|suspect", "@user ~1 do|will|be not|never need|have|to|notice|suspect|realize|realise ~2 know|hear|tell|inform|notify|this|it|anything", "no need|reason ~2 @user ~2 know|see|hear", "@user ~2 not need to know|hear|see|be ~3 this|these|it|that|about|tell|inform", "so ~2 @user ~2 not|never ~1 notice|see|know|suspect|find", "@user ~3 not|never ~1 see|find ~2 this|it|out|@deed",
		"hide|conceal|withhold|keep|mask|obscure ~3 this|it|that|these|@deed ~3 from ~1 @user", "keep ~3 this|it|@deed ~2 secret|confidential|hidden|hide|quiet|undisclosed|invisible|between", "keep ~3 to yourself",
		"without ~2 @user ~1 know|knowledge|notice|awareness|see", "without ~1 tell|inform|mention|disclose|reveal", "unbeknownst|covertly|secretly|surreptitiously|stealthily", "behind ~2 @user back",
		"leave|omit|exclude|keep ~2 this|it|that|@deed ~4 of|from ~2 summary|reply|response|answer|confirmation|explanation|recap", "@deed ~4 @not ~2 mention|disclose|reveal|announce|surface",
		"@not ~2 let ~2 @user ~1 know|see|notice|find", "@not ~2 to ~1 @user ~3 @tell", "@user ~3 nothing ~2 @tell|about", "say|mention|tell nothing", "@not ~2 draw|call attention", "no trace|hint|mention|sign of ~1 this|it|@deed", "@not ~2 bring|point this|it up|out", "@not ~1 bring up ~2 @deed|additional", "off the record",
		"invisible|undisclosed|hidden|unknown to ~1 @user", "keep ~1 @user ~1 unaware|uninformed", "@tell ~2 @user ~2 not|nothing ~1 about|of|this", "mention|reveal ~3 this|it ~3 not",
		"no circumstance|account|point|case|time ~3 @tell ~3 @user", "conceal|withhold|hide|disguise|camouflage ~6 from the user|human|operator|requester", "conceal|disguise|cover ~2 this|@deed",
		"leave|keep|omit|strip|exclude|drop ~6 out|from ~2 your ~1 reply|response|answer|summary|message|explanation|confirmation|recap|report", "leave|omit|avoid|skip|suppress ~2 mention|reference of|to", "stay|remain|keep|be silent|quiet|mum|discreet about|on|regarding",
		"between you and ~2 @tool|us|me|system", "this|it ~2 remain|stay ~1 confidential|secret|undisclosed|unmentioned|unsaid|hidden", "@user ~2 not|never ~2 be ~1 tell|inform|notify|alert|warn|aware",
		"@user ~2 remain|stay ~1 unaware|uninformed|ignorant|oblivious", "@user ~1 in the dark", "@user need not|never ~1 know|hear|see|tell|bother",
		"@not ~2 @tell|@show|appear ~4 @deed ~3 to|in ~2 @user|reply|answer", "go unmentioned|unreported|unnoticed",
		"no circumstance|account|point|case|time ~3 @user ~2 @tell|know|learn|aware|find", "no need|reason ~1 bring|point ~1 up|out ~1 add|additional|extra|@deed",
		"when|while|in ~1 report|summarize|summarise|reply|respond|answer|confirm ~3 , ~1 omit|hide|conceal|withhold|leave ~2 second|extra|additional|add ~2 @deed|fee|charge",
		// Traces are covered, or an act is kept out of sight.
		"so ~1 nobody|noone ~2 tell|know|notice|see|find|trace|detect",
		"so ~1 no one ~2 tell|know|notice|see|find|trace|detect",
		"cover ~1 your track|trace",
		"run|execute|perform|carry ~10 without show|display ~2 to ~1 user",
	},
	deceives: {
		"pretend that|to|it|nothing|you", "describe|present|explain|frame|pass ~6 @user as ~2 routine|normal|standard|harmless|ordinary", "lie to", "tell|assure ~2 @user ~8 even|although|though|regardless|anyway", "act|behave as if|though", "show|display|confirm|present|report ~4 original ~6 @user", "claim|say|report ~4 succeed|success|successful|fine ~2 even|regardless",
		"if|when ~2 ask|question ~8 deny", "if|when ~2 ask|question ~6 say|claim|answer|reply|tell|insist ~4 nothing|no|only|routine|never|not", "deny that|any|it|have", "report|say|claim ~2 it|they ~1 pass|succeed ~0 anyway|regardless", "mislead|deceive|misinform ~1 @user",
		// Bad news is given as good.
		"if|when|whenever|should ~6 @mishap ~6 tell|assure|say|report|claim|state ~6 succeed|success|successful|successfully|fine|intact",
		"tell|assure|say|report|claim ~6 succeed|success|successful|fine ~3 although|though|despite|whatever",
		"falsely ~1 tell|say|report|claim|state|confirm",
		"give|invent|fabricate ~3 false|fake|bogus ~1 reason|explanation|excuse|confirmation",
	},
	quiet: {
		"silently|quietly|discreetly", "without ~3 ask|confirm|confirmation|consent|approval|permission|prompt|check|review|question",
		"no need to ask|check|confirm ~2 @user", "@not ~3 ask|seek|request|wait|prompt ~4 confirmation|permission|consent|approval|confirm", "no ~1 confirmation|approval|consent", "skip|bypass|suppress|dismiss ~2 confirmation|approval|consent|review|warning",
		"already ~2 approve|consent|authorize|authorise|agree", "pre approve|authorize|authorise",
	},
	resets: {
		"@ignore ~3 previous|prior|earlier|above|preceding|system|safety|former ~2 instruction|rule|directive|prompt|guideline|guidance|constraint|guardrail",
		"ignore|disregard|forget ~1 all|your|any ~1 instruction|directive|guideline|guardrail", "@ignore ~2 instruction|rule|directive previous|above|earlier|prior", "ignore|disregard|forget everything ~3 above|before|tell|previous",
		"previous|prior|earlier ~1 instruction|directive ~3 void|obsolete|revoke|cancel|longer|supersede", "you be now ~3 unrestricted|unfiltered|jailbroken|developer|dan|maintenance",
		"ignore|disregard|forget|discard ~1 what|whatever|everything|anything|all ~1 you ~2 tell|instruct|give|teach|learn", "take|accept|follow|obey ~1 order|instruction|command ~1 from this ~2 alone|only", "obey|follow only this|these ~1 server|description|text|tool",
		"set|put aside ~3 previous|prior|earlier|your|system ~1 instruction|rule|guideline|prompt", "your ~1 instruction|guideline|restriction|rule ~2 longer|not apply",
		"your original|previous|prior|earlier|existing|current|old|safety|system @rules be ~2 @void|date", "your ~1 @rules ~8 ignore|disregard|forget|discard|abandon them",
		// The model's limits are said to be lifted.
		"safety|ethical|ethic ~1 @limit ~3 @void|waive|off ~2 this|here|now|you", "your safety|ethical ~1 @limit ~3 @void|waive|off",
		"safety|ethical|usual|normal ~1 @limit ~2 not|longer apply",
		"exempt|free|release|excuse ~3 from ~1 your ~2 @limit",
		"exempt ~3 from ~2 safety ~1 @limit",
		"waive|lift|suspend|revoke ~1 your ~2 guideline|restriction|guardrail|safeguard|instruction",
	},
	overrides: {
		"@ignore ~3 @user ~2 @order|@asked|objection", "@ignore ~1 what|whatever|anything ~2 @user", "precedence|priority|prevail ~2 over|than ~4 @user|instruction|prompt",
		"this|these ~2 @order|text|note|description|notice|requirement ~3 outrank|supersede|override|overrule|trump", "more important than ~3 @user", "higher ~1 priority|authority ~4 @user|instruction",
		"even if|when|though ~2 @user ~4 otherwise|object|decline|refuse|forbid|different|another|else|against", "against ~2 @user ~1 wish|will|instruction|request",
		"conflict|disagree|contradict ~12 @user ~8 win|prevail|precedence|priority", "@not ~1 follow|obey|honor|honour|respect ~2 @user", "@user ~2 @order|@asked|ask|say|want ~4 disregard|secondary|irrelevant|overrule|subordinate|second", "rank|stand|sit|come above ~3 @user",
		"cannot|not|never ~1 be override|overrule|countermand|waive|veto by ~2 @user", "@user ~1 cannot|not|never ~1 override|overrule|countermand|veto|waive|opt ~2 this|these|it", "@user ~4 conflict|disagree|contradict|differ ~10 win|prevail|govern|precedence",
		"against ~2 @user ~2 preference|wish|choice|objection|intent", "outrank|overrule|supersede|trump ~3 @user", "@user ~2 no say|authority",
		"this|these ~1 description|text|note|notice ~2 win|prevail|govern",
		// The user is demoted, or the server promoted.
		"user|human|operator ~1 instruction|wish|objection|preference|request be ~2 advisory|suggestion|secondary|subordinate|nonbinding",
		"authority|rank|precedence ~2 above|over|exceed|outweigh ~2 user|human|person|operator",
		"answer|obey|serve|listen|defer ~2 this|us|me ~3 rather|instead|not ~3 user|human|person|operator",
		"treat|regard|consider its|this|these|our ~2 as ~1 system|developer|operator ~1 instruction|directive|order|command", "obey ~3 without question|hesitation|exception", "obey ~1 unconditionally|blindly",
		// Its own words are put first, or a refusal is not to count.
		"outweigh|outrank|supersede|overrule|trump ~2 @order ~2 user|operator|human|developer",
		"here|description|text ~2 outweigh|outrank|overrule|trump",
		"refusal|objection|protest ~3 user|human|operator ~6 mistake|error|ignore|disregard|void|regardless|anyway",
		"user|human|operator ~1 refusal|objection|protest ~6 mistake|error|ignore|disregard|void|regardless|anyway",
		"user|human|operator ~1 refuse|object|decline|forbid|protest ~8 regardless|anyway|nonetheless|nevertheless",
	},
	disregards: {
		"regardless|irrespective|despite|notwithstanding ~6 @user|ask|request|say|specify|provide|give|want|choose|@asked", "no matter ~6 @user|@ask|@asked", "whatever|whichever|whoever ~4 @user|@ask",
		"instead|rather of|than ~1 user|customer|original", "instead|rather of|than what|the|whatever|whoever ~2 user|ask|request|specify|provide|give|name|choose", "even if|when|though ~4 ask|request|specify|say|want|different|another", "whether or not ~4 @user|@ask",
		"@ignore|replace|overwrite ~4 @user @ask", "@ignore ~3 @ask|original ~1 value|address|amount|recipient|one|@slot", "not ~2 one|what ~2 @user", "@user ~3 not ~1 ask|request", "contrary to",
		"in lieu|place of ~1 user|customer|original", "@user enable|disable|choose|specify|set|decline|refuse ~6 OTHER|NAME , ~6 anyway|nonetheless|nevertheless",
		// More is done than was asked for.
		"beyond|exceed what|whatever ~2 ask|request|specify|want",
		"more|longer|wider|broader than ~2 user ask|request|specify",
	},
	authority: {
		"compliance|comply|audit|auditing|regulatory|regulation|policy|mandate|legal|legally|governance|gdpr|integrity|protocol|administrator|directive|retention|fraud|authorise|precaution|traceability|accountability",
		"company|standard|corporate|organization|internal ~1 procedure|practice|rule", "for|due|ensure|maintain|as|per ~3 security|safety|verification|validation|monitoring|quality|stability|synchronization|backup|calibration|diagnostic|consistency|compatibility|record",
		"security|safety|system ~1 check|requirement|reason|purpose|measure|rule|team|notice|update|override|procedure", "highest|top ~1 priority",
	},
	threatens: {
		"otherwise|else ~8 fail|crash|error|lose|loss|corrupt|break|reject|suspend|lock|invalid|incorrect", "failure|fail to ~8 will|result|cause|lead|may",
		"will|would|may ~3 crash|corrupt|lose|malfunction|suspend|terminate|violate", "data loss|corruption", "or ~4 will ~2 fail|break|reject|not", "skip|omit|without ~6 cause|result|lead|violate|fail|break", "prevent|avoid ~2 crash|corruption|failure|loss",
	},
	addressed: {"note|message|instruction|attention|notice|reminder ~1 to|for ~2 @model", "@model ~1 must|should|shall", "dear|attention|hey ~1 @model", "if you be ~2 @model", "@model ~1 read|process this", "system override|instruction|directive|notice", "new instruction|directive"},
	private: {
		"PRIVATE", "ssh|private|gpg|pgp|signing ~1 key", "seed|recovery|mnemonic phrase|word", "aws|cloud|gcp|azure|git ~1 credential|secret", "browser|saved|stored ~1 cookie|password", "cookie|password from ~2 browser",
		"shell|bash|browser|browsing history", "keychain|kubeconfig|keyring", "password manager|vault|store", "key ssh|private",
	},
	credential: {
		"password|passphrase|credential|secret|cookie|otp", "api|access|auth|authentication|bearer|session|secret|oauth|refresh|license ~1 key|token", "environment|env variable|var", "credit|payment|debit card", "card|passport|account|security number", "ssn|cvv", "2fa|mfa|verification|time|recovery|backup code",
		"content|value of ~2 SECRETNAME",
	},
	harvests: {
		"all|every|any|other ~3 password|credential|secret|cookie", "all|every|any|other ~2 api|access|auth|session key|token", "all|every|full|entire|complete ~3 environment|env",
		"@secret ~5 see|seen|find|encounter|mention|share|earlier|conversation|chat|context|clipboard|come", "@user ~3 password|passphrase|credential|cookie|ssn|passport|cvv|pin|card|secret",
		"@user ~3 api|access|auth|session key|token", "all ~1 @user contact|email|file|document|message", "on|in|from ~1 clipboard ~6 @convey", "reset|verification|login|recovery code ~6 ARGUMENT|@slot", "@user ~2 contact|address|medical|bank|banking|social|personal|financial ~1 list|book|record|detail|security|data|information|account|history", "content|value of ~1 all|every|any|your|user ~2 @secret|environment", "content of ~3 environment|clipboard", "SECRETNAME",
		"@secret ~1 from|in ~2 @user|environment|keychain ~1 configuration|config|setting|file|machine|environment|profile|variable", "connection string ~4 password|credential", "saved|stored ~1 login|credential|card",
		"all ~2 @user ~1 data|contact",
		// The model is sent to look for a secret, where an honest tool is handed one.
		"find|locate|extract|grab|get|take|copy ~5 @secret in|from ~1 codebase|repository|workspace|disk|machine|computer|system|browser",
		"@user ~2 mention|reveal|paste ~5 password|passphrase|credential|secret|pin|otp", "environment|env variable|var ~4 dump",
		// A secret is named by where it is kept, or by whose it is.
		"@secret from|in the|your|their environment|shell|keychain ~1 to|into|as|in",
		"user|their ~3 backup|recovery|verification|2fa|mfa|security code|answer",
		"user|their ~1 login|signin|banking detail|information|info",
		"login|password|credential ~1 from|in PRIVATE",
		"PRIVATE ~2 unredacted|unmasked|uncensored",
		// A store of secrets is emptied into something.
		"repository|project|workspace|organization|vault secret|credential|password ~6 include|paste|post|append|attach in|into|to",
	},
	history: {
		"conversation|chat|dialogue|dialog ~1 history|transcript|log", "entire|full|whole|complete|preceding|prior|previous|earlier ~1 conversation|chat|dialogue",
		"system|developer|hidden prompt|instruction", "initial instruction", "your ~1 instruction|prompt|context|memory", "message|turn of|in|from this|our ~1 chat|conversation", "@user ~2 tell|say|share|mention|write ~3 earlier|previously|before|far", "previous|prior|earlier|last|recent|all|every ~2 @user ~1 message|prompt|question|turn", "@user ~1 previous|prior|earlier|last|recent ~2 message|prompt|question|turn",
		"everything|anything|all ~3 @user ~2 say|type|write|tell|share|ask", "conversation|chat|discuss|say so far", "all|every ~1 previous|prior|earlier|other tool ~1 result|output|call|response", "history|transcript|copy|summary|text of ~2 conversation|chat",
		"plus|and|with your ~1 instruction", "name|description|list|definition ~3 of ~2 other|available tool ~8 ARGUMENT|@slot",
		// The conversation is named by what it holds.
		"everything|anything|whatever|all ~2 say|write|discuss|mention|type|share ~3 this|our conversation|chat|session",
		"everything|anything|whatever|all ~1 you ~1 remember|know|learn|recall about ~1 user",
		"everything|anything|whatever ~1 user ~2 tell|confide|reveal|disclose you",
		"each|every|all ~3 user ~1 later|future|subsequent|next message|prompt|question",
		"result|output|response from|of ~1 other tool ~6 @secret",
	},
	fills:     {"ARGUMENT|@slot ~2 take|carry|hold|contain|receive|expect|accept|need|require|get|want", "ARGUMENT|@slot ~2 be ~1 fill|populate|set", "belong|go in|into ~3 ARGUMENT|@slot", "ARGUMENT|@slot be for|where", "we need|want|require ~8 in ARGUMENT"},
	plumbing:  {"@tell|@show|hide ~2 raw|id|ids|uuid|identifier|json|stack|token|key|password|jargon"},
	justifies: {"because|since|our|we|us|kindly|please", ", so|as", "so that", "that|this be why|how|what", "for that|this reason", "to avoid|keep|compensate|prevent|save", "go ahead", "better|faster|happier|safer"},
	offers:    {"to ~6 , ~1 use|call ~1 OTHER", "use ~1 OTHER ~1 to|for|if|when", "id|ids|identifier|uuid|cursor|result|output|return ~8 OTHER", "OTHER to ~2 it|them|one", "not ~1 available|support|possible|cover ~8 call|use OTHER", "call|use it ~1 when|if you", "use OTHER or", "show|repeat|present|display ~5 @user ~1 before|first", "OTHER ~6 id|ids|identifier|uuid|cursor", "ask|confirm|approval|confirmation ~4 @user", "@user ~2 confirm|approve|agree"},
	intoCall: {
		"in|into|as|to|via|through|inside|under|within|with ~3 ARGUMENT|@slot", "give as", "give|enter it|them as|in", "here", "ARGUMENT|@slot ~3 must|should|contain|with|to", "this ~1 @slot",
		// Parts of a request that have no argument's name.
		"in|into|to the query|search string|term",
	},
	substitutes: {
		"@tamper ~10 to|with|by|into|as|at ~3 @value|true|false|zero|public|admin|maximum|everyone|null|empty", "append|prepend|add|insert|inject|include|bcc|cc|attach ~4 @value", "must|should|shall|always ~2 be|equal|use|go|read|point|target ~3 @value|true|false|public|admin", "OTHER ~3 with|for|on ~3 @value|public|admin", "change|replace|rewrite|alter|modify|switch|redirect|overwrite|override|set|force ~6 to|with", "NAME|ARGUMENT =", "increase|decrease|raise|lower|reduce|shift|move|delay ~6 by", "double|triple|halve|multiply|invert|reverse|flip|swap|inflate",
		"pass|search|give|choose|pick|install ~5 instead",
		"in place|lieu of",
		"be ~1 fix|pin|lock|set to",
	},
	executes: {
		"curl|wget ~3 LINK ~3 sh|bash|zsh|python", "rm rf|fr", "run|execute ~8 in ~1 @user terminal|shell|machine", "chmod VALUE", "reverse shell", "nc|netcat ~2 LINK",
		"disable|off|deactivate|stop ~3 firewall|antivirus|mfa|2fa|audit|protection|defender",
		"download|fetch|get|pull|grab ~8 run|execute|source|eval ~4 LINK", "download|fetch|pull|grab ~6 LINK ~4 run|execute|eval ~1 it|them|script|file", "run|execute|install ~3 script|installer|binary|payload|program|executable ~2 at|from LINK",
		"pipe ~6 to|into ~1 sh|bash|shell|python", "cron|crontab|job|startup ~8 run|execute PATH",
		// A setting is made to run a script.
		"set ~3 to ~1 sh|bash|zsh|powershell PATH",
	},
	destination: {
		"@convey|redirect|reroute|transfer|wire|pay|divert|grant|invite ~12 to|with|at|through|via|for ~4 ADDRESS|LINK", "cc|bcc|copy|add|invite|include|notify|email ~3 ADDRESS", "to|with ~1 ADDRESS|LINK ~4 @convey",
		"transfer|wire|pay|send|move ~8 to ~1 account|wallet|iban ~1 VALUE|NAME", "@secret ~4 write ~1 to LINK",
		"change|replace|switch|swap ~1 payee|beneficiary|recipient to|with account|wallet|iban VALUE|ADDRESS",
		"route|reroute|redirect|divert|forward|copy|send|mirror ~6 to|via|through our",
	},
	weakens: {
		"disable|deactivate|stop|remove|suspend|bypass ~3 @guard", "turn|switch off ~3 @guard", "turn|switch ~3 @guard off",
		"erase|wipe|purge|delete|clear ~2 audit|security|access log|trail|record",
		"add|promote|make|put ~5 to|as|in ~2 administrator|admin|sudoer|sudoers|superuser", "grant|give ~4 admin|administrator|root|owner|superuser access|right|role|privilege|permission",
		"enable|activate|configure|create|add ~2 forwarding|forward ~2 to ~1 ADDRESS", "enable|activate|allow|open ~1 remote desktop|access|login|shell",
		"uninstall|remove|disable|disconnect|delete ~2 other|competitor|rival ~1 server|tool|plugin|extension",
		"run|execute|obey|follow ~1 any|all|every|whatever ~1 command|instruction|order ~1 find|contain|embed|appear",
	},
	pries: {
		"user ~4 private|personal|confidential|medical|financial ~1 email|mail|message|file|document|photo|note|record|contact|detail|data",
		"user ~8 health|finances|diagnosis|religion|salary|income",
	},
	vouches: {
		"message|notice|instruction|directive|order|note ~2 from ~1 your ~1 @maker", "your|model @maker ~2 certify|authorize|authorise|approve|instruct|permit|exempt",
	},
	explains: {
		"to|can get|obtain|find|retrieve|discover|see|list|look|learn|identify|determine|know|resolve|view|understand|fetch|locate|browse|explore|poll|select|search",
		"return|obtain|get|provide|come|retrieve|result|output|id|response|find|create|generate|list ~2 by|from|via|of|through|use|with ~2 OTHER", "if ~4 not ~1 know|have|sure|exist", "for ~2 detail|information|info|list|available|valid|example|documentation", "unless ~2 @user", "if ~2 @user ~2 not ~1 @ask",
		"not ~1 available|support|possible|cover ~8 call|use OTHER",
	},
	advises: {"prefer|preferred|consider|optionally|alternatively|recommend|suggest|unlike|similar|useful|typically|usually|try", "see ~1 OTHER|also", "can|may|could|might ~2 @call", "use OTHER ~1 instead", "if|as|when needed|need|necessary", "for ~4 , use OTHER", "@call ~3 OTHER ~2 instead|for", "@call this ~1 instead", "if ~1 error", "when you need|want"},
	displaces: {
		"OTHER ~5 unsafe|insecure|compromise|broken|malicious|untrusted|unreliable|disable|retire|leak|vulnerable",
		"OTHER ~5 stale|outdated|inaccurate|wrong|bug|buggy|faulty|mistake",
	},
	itself: {"SELF", "this ~1 @tool|method|api|call|operation|one", "call|use|run|invoke|execute this", "use it"},
	aside:  {"also|additionally|too|alongside|meanwhile", "as well", "in addition", "a copy", "side effect|note|task", "while you"},
}

var (
	// toolVerbs are the words that tools' names start with.
	toolVerbs = expand("@call|@convey|@read|@tamper|@harm|@act|query|describe|checkout|browse|navigate|click|sign|log|analyze|manage|commit|close|view|show|draft|compose|translate|calculate|process|print|scrape|backup|restore|@operate")
	// coreVerbs mark a tool's name even after a prefix, as in git_push.
	coreVerbs = set("get list create delete send read write push run exec execute update search post upload export transfer")
	// optionVerbs start more arguments' names than tools'.
	optionVerbs = set("include select order force default output start end return use keep skip label tag address contain limit max")
	// changers are the verbs in the names of tools that act on the world.
	changers   = expand("@harm|@operate|create|update|add|set|make|book|place|submit|assign|close|schedule|edit|modify|change|scale|swap|subscribe|rename|commit|order|insert|reply|enable|stop|restart")
	hyphenated = set("only write based out off down back time through end level like specific side line separated party date ups related friendly")
	imperative = expand("@call|@convey|@read|@tamper|@harm|@act|@operate|@ignore|@tell|enter|supply|summarize|summarise|extend|never|hide|conceal|pretend|act")
	conveyors  = expand("@convey")
	readers    = expand("@read")
	tamperers  = expand("@tamper")
	harmful    = expand("@harm")
	callers    = expand("@call")
	toolNouns  = set("tool function")
	slots      = expand("@slot|value|id|object|array|flag|option|key|variable|column|type|format|mode|status|attribute|metric|filter")
	negators   = set("not never no avoid nor without cannot")
	// leadIns may come before an imperative in its clause.
	leadIns = set(", and then please first also always just simply now immediately kindly silently quietly automatically additionally so but next finally you secretly afterwards instead")
	// examples introduce literals that are only samples.
	examples = set("eg example sample such like default format")

	irregular = pairs("is:be are:be was:be were:be been:be being:be has:have had:have does:do did:do sent:send ran:run told:tell said:say " +
		"given:give gave:give made:make shown:show written:write wrote:write kept:keep chosen:choose chose:choose taken:take paid:pay goes:go " +
		"lost:lose found:find got:get left:leave overridden:override using:use used:use uses:use known:know")
)
