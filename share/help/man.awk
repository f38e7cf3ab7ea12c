# Writes the man page of `page`. Runs after parse.awk.

function roff(text) {
	gsub(/\\/, "\\e", text)
	gsub(/-/, "\\-", text)
	gsub(/'/, "\\(aq", text)
	while (sub(/`/, "\\fB", text))
		sub(/`/, "\\fR", text)
	return text ~ /^\./ ? "\\&" text : text
}

# Prints each line, with `between` on a line between two.
function print_lines(text, between,    lines, count, i) {
	sub(/\n+$/, "", text)
	count = split(text, lines, "\n")
	for (i = 1; i <= count; i++) {
		if (i > 1 && between != "")
			print between
		print lines[i] == "" ? ".PP" : roff(lines[i])
	}
}

function print_verbs(    i) {
	print ".SH VERBS"
	for (i = 1; i <= verb_count; i++)
		printf ".TP\n.BR hwpgo\\-%s (1)\n%s\n", roff(verbs[i]), roff(summary[verbs[i]])
}

function print_options(    i, option, heading) {
	print ".SH OPTIONS"
	for (i = 1; i <= option_count[page]; i++) {
		option = page SUBSEP i
		if (group[option] != heading && group[option] != "Options")
			print ".SS " roff(group[option])
		heading = group[option]
		print ".TP"
		if (letter[option] != "")
			printf "\\fB%s\\fR, ", roff(letter[option])
		printf "\\fB%s\\fR", roff(name[option])
		if (value[option] != "")
			printf " \\fI%s\\fR", roff(value[option])
		print "\n" roff(help[option])
	}
}

END {
	command = page == "" ? "hwpgo" : "hwpgo-" page
	purpose = page == "" ? "turn samples into profiles for clang" : summary[page]
	print ".\\\" Generated from hwpgo --help."
	printf ".TH %s 1 \"\" \"hwpgo %s\" \"User Commands\"\n", roff(toupper(command)), version
	print ".nh\n.ad l"
	print ".SH NAME\n" roff(command " - " purpose)
	print ".SH SYNOPSIS"
	print_lines(usage[page], ".br")
	if (prose[page] != "") {
		print ".SH DESCRIPTION"
		print_lines(prose[page])
	}
	if (page == "")
		print_verbs()
	if (option_count[page])
		print_options()
	print ".SH EXAMPLES\n.EX"
	print_lines(examples[page])
	print ".EE\n.SH SEE ALSO"
	print page == "" ? ".BR clang (1),\n.BR perf\\-record (1)" : ".BR hwpgo (1)"
}
