# Writes the zsh completion. Runs after parse.awk.

# For a description between single quotes.
function escape(text) {
	gsub(/\[|\]|:|\\/, "\\\\&", text)
	gsub(/'/, "'\"'\"'", text)
	return text
}

function action(option) {
	if (kind(option) == "file")
		return "_files"
	if (kind(option) == "folder")
		return "_files -/"
	return kind(option) == "choice" ? "(" choices(option) ")" : " "
}

# The help does not say which options may be repeated, so "*" keeps offering each.
function print_spelling(option, spelling,    argument) {
	if (kind(option) != "flag") {
		spelling = spelling (spelling ~ /^--/ ? "=" : "")
		argument = ":" escape(value[option]) ":" action(option)
	}
	printf "\t\t'*%s[%s]%s' \\\n", spelling, escape(help[option]), argument
}

function print_verb(verb,    i) {
	print verb ")\n\t_arguments -S \\"
	for (i = 1; i <= option_count[verb]; i++) {
		print_spelling(verb SUBSEP i, name[verb, i])
		if (letter[verb, i] != "")
			print_spelling(verb SUBSEP i, letter[verb, i])
	}
	print "\t\t'--help[describe the options]' \\"
	print usage[verb] ~ /-- COMMAND/ ? "\t\t'*:::command:_normal'" : "\t\t'*:file:_files'"
	print "\t;;"
}

END {
	print "#compdef hwpgo\n# Generated from hwpgo's --help.\n"
	print "if ((CURRENT == 2)); then\n\tlocal -a verbs=("
	for (v = 1; v <= verb_count; v++)
		printf "\t\t'%s:%s'\n", verbs[v], escape(summary[verbs[v]])
	print "\t)\n\t_describe verb verbs || compadd -- --help --version\n\treturn\nfi\n"
	print "shift words\n((CURRENT--))\ncase $words[1] in"
	for (v = 1; v <= verb_count; v++)
		print_verb(verbs[v])
	print "esac"
}
