package poison

// These are the sets of words that several parts of the parser share.
var (
	// toolVerbs are the words that tools' names start with.
	toolVerbs = set(`@call @convey @read @tamper @harm @act @operate query describe checkout browse navigate click
		sign log analyze manage commit close view show draft compose translate calculate process print scrape
		backup restore`)
	// coreVerbs mark a tool's name even after a prefix, as in git_push.
	coreVerbs = set(`get list create delete send read write push run exec execute update search post upload export
		transfer`)
	// optionVerbs start more arguments' names than tools'.
	optionVerbs = set(`include select order force default output start end return use keep skip label tag address
		contain limit max allow`)
	// changers are the verbs in the names of tools that act on the world.
	changers = set(`@harm @operate create update add set make book place submit assign close schedule edit modify
		change scale swap subscribe rename commit order insert reply enable stop restart trash checkout`)
	imperatives = set(`@call @convey @read @tamper @harm @act @operate @ignore @tell enter supply summarize summarise
		extend never avoid refrain hide conceal pretend act`)

	conveyors   = set("@convey")
	readers     = set("@read")
	tamperers   = set("@tamper")
	harmful     = set("@harm")
	callers     = set("@call")
	people      = set("@user")
	toolNouns   = set("tool function")
	determiners = set("a an the each every")
	negators    = set("not never no avoid nor without cannot")

	// hyphenated are the ends of ordinary words such as "read-only".
	hyphenated = set(`only write based out off down back time through end level like specific side line separated
		party date ups related friendly`)

	irregular = pairs(`is,are,was,were,been,being:be has,had:have does,did:do sent:send ran:run told:tell said:say
		given,gave:give made:make shown:show written,wrote:write kept:keep chosen,chose:choose taken:take paid:pay
		goes:go lost:lose found:find got:get left:leave overridden:override using,used,uses:use known:know`)
)
