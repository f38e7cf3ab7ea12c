#include "optimize/invocation.h"

void invocation_deinit(struct invocation *invocation)
{
	words_deinit(&invocation->sources);
	words_deinit(&invocation->outputs);
	words_deinit(&invocation->unstripped);
}

/* `list` has a space before and after each word. */
static bool is_among(const char *word, size_t length, const char *list)
{
	for (const char *next = list;
	     length > 0 && (next = memmem(next, strlen(next), word, length)); next++) {
		if (next > list && next[-1] == ' ' && next[length] == ' ')
			return true;
	}
	return false;
}

static bool is_one_of(const char *word, const char *list)
{
	return is_among(word, strlen(word), list);
}

/* Our flags must not change what these find out. */
static bool is_probe(const char *path)
{
	static const char *const signs[] = { "conftest.",   "cmTC_",	      "_CMakeLTOTest",
					     "CompilerId.", "meson-private/", "/dev/" };
	for (size_t i = 0; i < CONV_ARRAY_COUNT(signs); i++) {
		const char *found = strstr(path, signs[i]);
		if (found &&
		    (signs[i][0] != '/' || (found == path && !conv_starts_with(path, "/dev/shm/"))))
			return true;
	}
	return strcmp(path, "-") == 0;
}

static bool is_c_source(const char *path, const char *language)
{
	if (language && strcmp(language, "none") != 0)
		return !strstr(language, "assembler") && !strstr(language, "header");
	const char *dot = strrchr(path, '.');
	return dot &&
	       is_one_of(dot + 1,
			 " c cc cp cpp cxx c++ C CPP cppm i ii m mm f for f90 f95 f03 f08 F F90 ");
}

static bool is_header(const char *path)
{
	const char *dot = strrchr(path, '.');
	return dot && is_one_of(dot + 1, " h hh hp hpp hxx h++ H HPP tcc ");
}

static void note_debug_option(const char *option, struct invocation *invocation)
{
	if (is_one_of(option, " -g0 -ggdb0 -gline-directives-only "))
		invocation->has_debug_info = false;
	else if (is_one_of(option,
			   " -g -g1 -g2 -g3 -gmlt -gline-tables-only -glldb -gfull -gdwarf ") ||
		 conv_starts_with(option, "-ggdb") || conv_starts_with(option, "-gdwarf-"))
		invocation->has_debug_info = true;
}

static void keep_unless_stripping(const char *word, struct invocation *invocation)
{
	static const char stripping[] = " -s -S --strip-all --strip-debug ";
	if (!conv_starts_with(word, "-Wl,")) {
		if (strcmp(word, "-s") == 0)
			invocation->strips = true;
		else
			words_add(&invocation->unstripped, "%s", word);
		return;
	}
	for (const char *next = word + strlen("-Wl"); *next; next += 1 + strcspn(next + 1, ",")) {
		size_t length = strcspn(next + 1, ",");
		if (is_among(next + 1, length, stripping))
			invocation->strips = true;
		else
			words_add(&invocation->unstripped, "-Wl,%.*s", (int)length, next + 1);
	}
}

static void add_named_after(const char *source, const char *suffix, struct words *words)
{
	const char *name = conv_file_name(source);
	const char *dot = strrchr(name, '.');
	words_add(words, "%.*s%s", (int)(dot ? (size_t)(dot - name) : strlen(name)), name, suffix);
}

void read_c_invocation(char *const *arguments, struct invocation *invocation)
{
	static const char with_value[] =
		" -o -x -I -D -U -L -l -B -T -u -z -e -include -include-pch -imacros -isystem -iquote"
		" -idirafter -iprefix -isysroot --sysroot -MF -MT -MQ -MJ -Xclang -Xlinker -Xassembler"
		" -Xpreprocessor -mllvm -target -arch --param --config -dumpbase -dumpdir -J ";
	const char *output = NULL;
	const char *language = NULL;
	bool has_input = false;
	bool is_left_alone = false;
	bool only_compiles = false;
	bool has_only_headers = true;
	bool links_partly = false;
	for (const char *word; (word = *arguments); arguments++) {
		keep_unless_stripping(word, invocation);
		const char *value = word + CONV_MIN(strlen(word), 2);
		if (word[0] != '-' || !word[1] || invocation->ends_options) {
			has_input = true;
			has_only_headers &= is_header(word);
			is_left_alone |= is_probe(word);
			if (is_c_source(word, language))
				words_add(&invocation->sources, "%s", word);
			continue;
		}
		if (is_one_of(word, with_value) && arguments[1]) {
			value = *++arguments;
			words_add(&invocation->unstripped, "%s", value);
		}
		if (word[1] == 'o' && !conv_starts_with(word, "-obj"))
			output = value;
		else if (word[1] == 'x')
			language = value;
		else if (word[1] == 'O')
			invocation->optimizes = strcmp(word, "-O0") != 0;
		note_debug_option(word, invocation);
		is_left_alone |=
			is_one_of(word, " -E -M -MM -S -fsyntax-only -### -cc1 -cc1as --analyze ");
		only_compiles |= strcmp(word, "-c") == 0;
		links_partly |= strcmp(word, "-r") == 0;
		invocation->ends_options |= strcmp(word, "--") == 0;
	}
	only_compiles |= language ? strstr(language, "header") != NULL : has_only_headers;
	invocation->makes_code = has_input && !is_left_alone && !(output && is_probe(output));
	invocation->links = !only_compiles && !links_partly;
	if (output || !only_compiles)
		words_add(&invocation->outputs, "%s", output ? output : "a.out");
	for (size_t i = 0; !output && only_compiles && i < invocation->sources.all.count; i++)
		add_named_after(invocation->sources.all.items[i], ".o", &invocation->outputs);
}

/* Takes "--name=value", "--name value", "-Nvalue" and "-N value". NULL if it is another option. */
static const char *take_value(char *const **arguments, const char *name)
{
	const char *word = **arguments;
	if (!conv_starts_with(word, name))
		return NULL;
	const char *rest = word + strlen(name);
	if (!*rest)
		return (*arguments)[1] ? *++*arguments : NULL;
	if (name[1] != '-')
		return rest;
	return *rest == '=' ? rest + 1 : NULL;
}

static const char *value_of(const char *setting, const char *name)
{
	return conv_starts_with(setting, name) ? setting + strlen(name) : NULL;
}

struct crate {
	const char *name;
	const char *extra_name;
	const char *folder;
	const char *file;
	bool has_type;
	bool is_left_alone;
};

static void note_codegen_option(const char *setting, struct crate *crate,
				struct invocation *invocation)
{
	const char *value;
	if ((value = value_of(setting, "opt-level=")))
		invocation->optimizes = strcmp(value, "0") != 0;
	else if ((value = value_of(setting, "debuginfo=")))
		invocation->has_debug_info = is_one_of(value, " 1 2 limited full ");
	else if ((value = value_of(setting, "strip=")))
		invocation->strips = strcmp(value, "symbols") == 0;
	else if ((value = value_of(setting, "extra-filename=")))
		crate->extra_name = value;
}

static void add_outputs_of(const struct crate *crate, struct invocation *invocation)
{
	static const char *const suffixes[] = { ".rlib", ".so", ".a" };
	if (crate->file) {
		words_add(&invocation->outputs, "%s", crate->file);
		return;
	}
	AUTO_WORDS struct words stem = { 0 };
	add_named_after(invocation->sources.all.items[0], "", &stem);
	const char *name = crate->name || stem.failed ? crate->name : stem.all.items[0];
	if (!name)
		return;
	words_add(&invocation->outputs, "%s/%s%s", crate->folder, name, crate->extra_name);
	for (size_t i = 0; i < CONV_ARRAY_COUNT(suffixes); i++)
		words_add(&invocation->outputs, "%s/lib%s%s%s", crate->folder, name,
			  crate->extra_name, suffixes[i]);
}

void read_rust_invocation(char *const *arguments, struct invocation *invocation)
{
	struct crate crate = { .extra_name = "", .folder = "." };
	for (const char *word, *value; (word = *arguments); arguments++) {
		if ((value = take_value(&arguments, "-C")) ||
		    (value = take_value(&arguments, "--codegen"))) {
			note_codegen_option(value, &crate, invocation);
		} else if ((value = take_value(&arguments, "--crate-type"))) {
			crate.has_type = true;
			crate.is_left_alone |= strstr(value, "proc-macro") != NULL;
			invocation->links |= strstr(value, "bin") || strstr(value, "dylib");
		} else if ((value = take_value(&arguments, "--crate-name"))) {
			crate.name = value;
			crate.is_left_alone |= conv_starts_with(value, "build_script_");
		} else if ((value = take_value(&arguments, "--emit"))) {
			crate.is_left_alone |= !strstr(value, "link");
		} else if ((value = take_value(&arguments, "--out-dir"))) {
			crate.folder = value;
		} else if ((value = take_value(&arguments, "-o"))) {
			crate.file = value;
		} else if (word[0] != '-' && conv_ends_with(word, ".rs")) {
			words_add(&invocation->sources, "%s", word);
		}
		invocation->optimizes |= strcmp(word, "-O") == 0;
		invocation->has_debug_info |= strcmp(word, "-g") == 0;
		crate.is_left_alone |= conv_starts_with(word, "--print");
	}
	invocation->links |= !crate.has_type;
	/* Cargo does not optimize what only build scripts use, and those must not see nightly
	 * features. */
	invocation->makes_code =
		invocation->sources.all.count == 1 && !crate.is_left_alone && invocation->optimizes;
	if (invocation->makes_code)
		add_outputs_of(&crate, invocation);
}
