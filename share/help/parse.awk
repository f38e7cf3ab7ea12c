# Reads `hwpgo --help`, followed by "@verb NAME" and `hwpgo NAME --help` for each verb.
# A page is a verb's name, or "" for hwpgo itself. Lists count from 1.
#
#   verbs[i], verb_count, summary[verb]
#   examples[page], usage[page], prose[page]    lines of text
#   option_count[page], and by [page, i]: group, name, letter, value, help

function add_option(line,    gap, words, count, next_word) {
	option = reading SUBSEP (++option_count[reading])
	sub(/^ +/, "", line)
	gap = index(line, "  ")
	if (gap) {
		help[option] = trim(substr(line, gap))
		line = substr(line, 1, gap - 1)
	}
	count = split(line, words, " ")
	next_word = 1
	if (words[1] ~ /^-.,$/)
		letter[option] = substr(words[next_word++], 1, 2)
	name[option] = words[next_word++]
	value[option] = words[next_word++]
	# An option that fills its column is parted from its help by just one space.
	if (value[option] != "" && value[option] !~ /^[A-Z]/ && value[option] !~ /[|]/) {
		value[option] = ""
		next_word--
	}
	for (; next_word <= count; next_word++)
		help[option] = trim(help[option] " " words[next_word])
	group[option] = title
}

function trim(text) {
	gsub(/^ +| +$/, "", text)
	return text
}

# The words that an option takes, if its help lists them as in "a (the default), b or c".
function choices(option,    text) {
	text = help[option]
	gsub(/ \([^)]*\)/, "", text)
	sub(/^[^:]*: /, "", text)
	sub(/, or /, " or ", text)
	sub(/( to | for |[:;] ).*/, "", text)
	if (text !~ /^[a-z0-9-]+(, [a-z0-9-]+)* or [a-z0-9-]+$/)
		return ""
	gsub(/, | or /, " ", text)
	return text
}

# What to offer as an option's value: "flag", "file", "folder", "choice" or "other".
function kind(option) {
	if (value[option] == "")
		return "flag"
	if (value[option] ~ /FILE|PATH|PROFILE|RECORDING|BINARY|OLD/)
		return "file"
	if (value[option] ~ /FOLDER/)
		return "folder"
	return choices(option) == "" ? "other" : "choice"
}

BEGIN { reading = "" }

/^@verb / { reading = $2; part = ""; next }
/^$/ {
	if (part == "prose")
		prose[reading] = prose[reading] "\n"
	part = ""
	next
}

part == "" && /^Examples?:$/ { part = "examples"; next }
part == "" && /^Usage: / { part = "usage"; sub(/^Usage:/, "") }
part == "" && /^[A-Z][^.]*:$/ { part = "heading"; title = substr($0, 1, length($0) - 1); next }
(part == "" || part == "heading") && reading == "" && /^  [a-z][a-z-]*  +[a-z]/ { part = "verbs" }
part == "heading" && /^  -/ { part = "options" }
part == "heading" { part = "prose"; prose[reading] = prose[reading] title ":\n" }
part == "" { part = "prose" }

part == "examples" { examples[reading] = examples[reading] substr($0, 3) "\n" }
part == "usage" { usage[reading] = usage[reading] trim($0) "\n" }
part == "prose" { prose[reading] = prose[reading] $0 "\n" }
part == "verbs" { verbs[++verb_count] = $1; summary[$1] = trim(substr($0, length($1) + 3)) }
part == "options" && /^  -/ { add_option($0); next }
part == "options" { help[option] = trim(help[option] " " trim($0)) }
