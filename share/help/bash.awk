# Writes the tables that complete.bash uses. Runs after parse.awk.

function print_words(verb,    i, words) {
	for (i = 1; i <= option_count[verb]; i++)
		words = words name[verb, i] " "
	printf "\t%s) echo '%s--help' ;;\n", verb, words
}

function print_kinds(verb,    i, option, pattern) {
	for (i = 1; i <= option_count[verb]; i++) {
		option = verb SUBSEP i
		if (kind(option) == "flag")
			continue
		pattern = verb ":" name[option]
		if (letter[option] != "")
			pattern = pattern " | " verb ":" letter[option]
		printf "\t%s) echo '%s' ;;\n", pattern, trim(kind(option) " " choices(option))
	}
}

END {
	print "# bash completion for hwpgo, generated from its --help.\n"
	print "_hwpgo_words() {\n\tcase $1 in"
	printf "\t'') echo '"
	for (v = 1; v <= verb_count; v++)
		printf "%s ", verbs[v]
	print "--help --version' ;;"
	for (v = 1; v <= verb_count; v++)
		print_words(verbs[v])
	print "\tesac\n}\n"

	print "_hwpgo_value_kind() {\n\tcase $1:$2 in"
	for (v = 1; v <= verb_count; v++)
		print_kinds(verbs[v])
	print "\tesac\n}\n"
}
