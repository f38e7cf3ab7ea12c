# Lists the verbs. Runs after parse.awk.

END {
	for (i = 1; i <= verb_count; i++)
		print verbs[i]
}
