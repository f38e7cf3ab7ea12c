#include "common/options.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#include "base/choice.h"
#include "common/progress_options.h"

enum {
	HELP_COLUMN = 32
};

struct found_option {
	const struct option_group *group;
	const struct option_spec *spec; /* NULL if there is none */
	void *variable;
	const char *value; /* NULL if none is attached */
};

static bool is_switch(const struct option_spec *spec)
{
	return spec->kind == OPTION_FLAG || spec->kind == OPTION_CHOICE;
}

static void print_option_help(const struct option_spec *spec)
{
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

static void print_group_help(const struct option_group *group)
{
	if (!group->options)
		return;
	printf("\n%s:\n", group->title);
	for (const struct option_spec *spec = group->options; spec->name; spec++)
		print_option_help(spec);
}

static void print_help(const struct command_line *line)
{
	fputs(line->introduction, stdout);
	for (const struct option_group *group = line->groups; group->title; group++)
		print_group_help(group);
	print_group_help(&progress_group);
}

/* `length` bytes of `name` are an option's name or its letter. */
static struct found_option find_in_group(const struct option_group *group, const char *name,
					 size_t length)
{
	for (const struct option_spec *spec = group->options; spec && spec->name; spec++) {
		bool is_named =
			strlen(spec->name) == length && memcmp(spec->name, name, length) == 0;
		if (is_named || (length == 1 && spec->letter == *name))
			return (struct found_option){
				.group = group,
				.spec = spec,
				.variable = (char *)group->values + spec->offset,
			};
	}
	return (struct found_option){ 0 };
}

static struct found_option find_by_name(const struct command_line *line, const char *name,
					size_t length)
{
	struct found_option found = find_in_group(&progress_group, name, length);
	for (const struct option_group *group = line->groups; group->title && !found.spec; group++)
		found = find_in_group(group, name, length);
	return found;
}

static struct found_option find_option(const struct command_line *line, const char *argument)
{
	const char *name = argument + (argument[1] == '-' ? 2 : 1);
	size_t length = strcspn(name, "=");
	struct found_option found = find_by_name(line, name, length);
	if (name[length] == '=')
		found.value = name + length + 1;
	if (!found.spec && line->has_abseil_flags && !found.value && conv_starts_with(name, "no")) {
		struct found_option negated = find_by_name(line, name + 2, length - 2);
		negated.value = "false";
		if (negated.spec && negated.spec->kind == OPTION_FLAG)
			return negated;
	}
	/* As in -j4. Only before a digit, so that no mistyped name passes for a value. */
	if (!found.spec && argument[1] != '-' && isdigit((unsigned char)name[1])) {
		found = find_by_name(line, name, 1);
		found.value = name + 1;
	}
	return found;
}

static enum exit_status set_flag(const char *verb, struct found_option option)
{
	const char *value = option.value ? option.value : "true";
	bool is_on = strcasecmp(value, "true") == 0 || strcmp(value, "1") == 0;
	if (!is_on && strcasecmp(value, "false") != 0 && strcmp(value, "0") != 0)
		return misuse(verb, "--%s takes true or false, not \"%s\"", option.spec->name,
			      value);
	if (option.spec->kind == OPTION_CHOICE)
		*(enum conv_choice *)option.variable = is_on ? CONV_YES : CONV_NO;
	else
		*(bool *)option.variable = is_on;
	return STATUS_SUCCESS;
}

static enum exit_status add_to_list(struct text_list *list, const char *value)
{
	return conv_vector_push(list, value) ? STATUS_SUCCESS : finish(conv_error_no_memory());
}

static enum exit_status set_limit(const char *verb, struct found_option option)
{
	struct conv_setting *setting = option.variable;
	setting->is_given = strcmp(option.value, "-1") != 0;
	return read_number_option(verb, option.spec->name, setting->is_given ? option.value : NULL,
				  0, INT32_MAX, &setting->value);
}

static enum exit_status set_value(const char *verb, struct found_option option)
{
	const struct option_spec *spec = option.spec;
	if (!option.value || !*option.value)
		return misuse(verb, "--%s needs a value: %s", spec->name, spec->value_name);
	if (spec->kind == OPTION_LIST)
		return add_to_list(option.variable, option.value);
	if (spec->kind == OPTION_LIMIT)
		return set_limit(verb, option);

	const char **text = option.variable;
	if (*text && strcmp(*text, option.value) != 0)
		return misuse(verb, "--%s is given twice, as \"%s\" and \"%s\"", spec->name, *text,
			      option.value);
	*text = option.value;
	return STATUS_SUCCESS;
}

/* Leaves `next` at the last argument that it used. */
static struct found_option read_option(const struct command_line *line, char ***next)
{
	struct found_option option = find_option(line, **next);
	const char *following = (*next)[1];
	if (option.spec && !is_switch(option.spec) && !option.value && following &&
	    !conv_starts_with(following, "--")) {
		option.value = following;
		++*next;
	}
	return option;
}

static enum exit_status take_option(const struct command_line *line, char ***next)
{
	struct found_option option = read_option(line, next);
	if (!option.spec)
		return misuse(line->verb, "unknown option %s", **next);
	return is_switch(option.spec) ? set_flag(line->verb, option)
				      : set_value(line->verb, option);
}

static bool is_operand(const char *argument)
{
	return argument[0] != '-' || argument[1] == '\0';
}

/* These come first, so that a program hears of a mistake in any other option as JSON. */
static enum exit_status take_progress_options(const struct command_line *line, char **arguments)
{
	for (char **next = arguments; *next && strcmp(*next, "--") != 0; next++) {
		if (is_operand(*next) && line->operands_end_options)
			break;
		if (is_operand(*next))
			continue;
		struct found_option option = read_option(line, &next);
		if (option.spec && option.group == &progress_group)
			TRY_STATUS(set_value(line->verb, option));
	}
	return start_progress(line->verb);
}

static bool asks_for_help(const char *argument)
{
	return strcmp(argument, "-h") == 0 || strcmp(argument, "-help") == 0 ||
	       strcmp(argument, "--help") == 0;
}

enum exit_status parse_command_line(const struct command_line *line, char **arguments)
{
	TRY_STATUS(take_progress_options(line, arguments));
	bool options_ended = false;
	for (char **next = arguments; *next; next++) {
		const char *argument = *next;
		if (options_ended || is_operand(argument)) {
			TRY_STATUS(add_to_list(line->operands, argument));
			options_ended |= line->operands_end_options;
		} else if (strcmp(argument, "--") == 0) {
			options_ended = true;
		} else if (asks_for_help(argument)) {
			print_help(line);
			return STATUS_HELPED;
		} else {
			TRY_STATUS(take_option(line, &next));
		}
	}
	return STATUS_SUCCESS;
}

void warn_of_idle_option(const char *name, const char *obstacle)
{
	conv_warn(&warning_log, CONV_UNSUPPORTED,
		  "--%s has no effect with %s; leave one of them out", name, obstacle);
}

static bool is_given(const struct option_spec *spec, const void *variable)
{
	switch (spec->kind) {
	case OPTION_FLAG:
		return *(const bool *)variable;
	case OPTION_CHOICE:
		return *(const enum conv_choice *)variable != CONV_BY_DEFAULT;
	case OPTION_LIMIT:
		return ((const struct conv_setting *)variable)->is_given;
	case OPTION_TEXT:
		return *(const char *const *)variable != NULL;
	case OPTION_LIST:
		return ((const struct text_list *)variable)->count > 0;
	}
	return false;
}

void warn_of_idle_options(const struct option_spec *options, const void *values,
			  const char *obstacle)
{
	for (const struct option_spec *spec = options; spec->name; spec++) {
		if (is_given(spec, (const char *)values + spec->offset))
			warn_of_idle_option(spec->name, obstacle);
	}
}

bool read_number(const char **next, uint64_t *number)
{
	if (!isdigit((unsigned char)**next))
		return false;
	char *end;
	errno = 0;
	*number = strtoull(*next, &end, 10);
	*next = end;
	return errno == 0;
}

bool read_seconds(const char **next, uint64_t *time_ns)
{
	uint64_t seconds;
	if (!read_number(next, &seconds) || seconds >= UINT64_MAX / CONV_SECOND_NS)
		return false;
	*time_ns = seconds * CONV_SECOND_NS;
	if (**next != '.')
		return true;
	++*next;
	for (uint64_t unit = CONV_SECOND_NS / 10; isdigit((unsigned char)**next);
	     unit /= 10, ++*next)
		*time_ns += unit * (uint64_t)(**next - '0');
	return true;
}

enum exit_status read_number_option(const char *verb, const char *name, const char *text,
				    uint64_t least, uint64_t largest, uint64_t *number)
{
	const char *next = text;
	if (!text ||
	    (read_number(&next, number) && !*next && *number >= least && *number <= largest))
		return STATUS_SUCCESS;
	return misuse(verb, "--%s takes a number from %" PRIu64 " to %" PRIu64 ", not \"%s\"", name,
		      least, largest, text);
}

enum exit_status read_count_option(const char *verb, const char *name, const char *text,
				   uint64_t largest, uint64_t *count)
{
	return read_number_option(verb, name, text, 1, largest, count);
}
