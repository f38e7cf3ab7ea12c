#include "common/help.h"

enum {
	HELP_COLUMN = 32
};

#define FIELD(member) offsetof(struct help_request, member)

const struct option_spec help_options[] = {
	{ "help", 'h', OPTION_FLAG, FIELD(wants_common), NULL, "show the common options" },
	{ "help-all", 0, OPTION_FLAG, FIELD(wants_all), NULL,
	  "show every option, with those for tuning and rare cases" },
	{ "help-as", 0, OPTION_TEXT, FIELD(format), "FORMAT",
	  "man or table: what man pages and completions are made of", .choices = "man table",
	  .is_advanced = true },
	{ 0 },
};

/* `title` is that of the group for its first option, and NULL for the others. */
typedef void option_printer(const char *title, const struct option_spec *spec);

/* A drop-in lists an option again, in its own group, if it means something else there. */
static bool is_restated(const struct option_group *group, const char *name)
{
	while ((++group)->title) {
		for (const struct option_spec *spec = group->options; spec && spec->name; spec++) {
			if (strcmp(spec->name, name) == 0)
				return true;
		}
	}
	return false;
}

static void print_options(const struct command_line *line, bool lists_all, option_printer *print)
{
	for (const struct option_group *group = line->groups; group->title; group++) {
		const char *title = group->title;
		for (const struct option_spec *spec = group->options; spec && spec->name; spec++) {
			if ((lists_all || !(group->is_advanced || spec->is_advanced)) &&
			    !is_restated(group, spec->name)) {
				print(title, spec);
				title = NULL;
			}
		}
	}
}

static void print_as_text(const char *title, const struct option_spec *spec)
{
	if (title)
		printf("\n%s:\n", title);
	int width = spec->letter ? printf("  -%c, --%s", spec->letter, spec->name)
				 : printf("  --%s", spec->name);
	if (spec->value_name)
		width += printf(" %s", spec->value_name);
	if (width >= HELP_COLUMN) {
		putchar('\n');
		width = 0;
	}
	printf("%*s%s\n", HELP_COLUMN - width, "", spec->help);
}

/* NAME:LETTER:VALUE:CHOICES:HELP, for the completions in share/help. */
static void print_as_row(const char *title, const struct option_spec *spec)
{
	(void)title;
	printf("%s:%.1s:%s:%s:%s\n", spec->name, &spec->letter,
	       spec->value_name ? spec->value_name : "", spec->choices ? spec->choices : "",
	       spec->help);
}

/* Prints the rest of a line of text for roff. What stands between backquotes becomes bold. */
static void print_roff(const char *text)
{
	bool is_bold = false;
	if (*text == '.')
		fputs("\\&", stdout);
	for (; *text && *text != '\n'; text++) {
		if (*text == '`') {
			is_bold = !is_bold;
			fputs(is_bold ? "\\fB" : "\\fR", stdout);
		} else if (strchr("\\'-", *text)) {
			fputs(*text == '\\' ? "\\e" : *text == '-' ? "\\-" : "\\(aq", stdout);
		} else {
			putchar(*text);
		}
	}
}

static void print_as_man(const char *title, const struct option_spec *spec)
{
	if (title && strcmp(title, "Options") != 0)
		printf(".SS %s\n", title);
	fputs(".TP\n", stdout);
	if (spec->letter)
		printf("\\fB\\-%c\\fR, ", spec->letter);
	fputs("\\fB\\-\\-", stdout);
	print_roff(spec->name);
	printf("\\fR \\fI%s\\fR\n", spec->value_name ? spec->value_name : "");
	print_roff(spec->help);
	putchar('\n');
}

/* Prints the lines before `end`, each without its first `indent` columns. */
static void print_roff_lines(const char *line, const char *end, size_t indent)
{
	for (; line < end; line = strchrnul(line, '\n') + 1) {
		print_roff(*line == '\n' ? line : line + indent);
		putchar('\n');
	}
}

void print_introduction_as_man(const char *introduction)
{
	const char *usage = strstr(introduction, "\nUsage: ") + 1;
	const char *prose = strstr(usage, "\n\n") + 2;
	puts(".SH SYNOPSIS\n.nf");
	print_roff_lines(usage, prose - 1, strlen("Usage: "));
	puts(".fi\n.SH DESCRIPTION");
	print_roff_lines(prose, prose + strlen(prose), 0);
	puts(".SH EXAMPLES\n.EX");
	print_roff_lines(strchr(introduction, '\n') + 1, usage - 1, 2);
	puts(".EE");
}

enum exit_status give_help(const struct command_line *line, const struct help_request *request)
{
	if (request->wants_common || request->wants_all) {
		fputs(line->introduction, stdout);
		print_options(line, request->wants_all, print_as_text);
	} else if (!request->format) {
		return STATUS_SUCCESS;
	} else if (strcmp(request->format, "man") == 0) {
		print_introduction_as_man(line->introduction);
		puts(".SH OPTIONS");
		print_options(line, true, print_as_man);
	} else if (strcmp(request->format, "table") == 0) {
		print_options(line, true, print_as_row);
	} else {
		return misuse(line->verb, "unknown --help-as \"%s\"; use man or table",
			      request->format);
	}
	return STATUS_HELPED;
}
