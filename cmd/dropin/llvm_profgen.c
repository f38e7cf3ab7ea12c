/* hwpgo as llvm-profgen, whose flags `hwpgo convert` shares. Only some defaults differ. */
#include "dropin/dropins.h"
#include "profiles/conversion.h"

static const char introduction[] =
	"Examples:\n"
	"  llvm-profgen --binary=app --perfdata=perf.data --output=app.prof\n"
	"  llvm-profgen --binary=app --perfscript=app.script --format=text -o app.prof\n"
	"\n"
	"Usage: llvm-profgen --binary FILE --perfdata FILE --output FILE [OPTION]...\n"
	"\n"
	"This is hwpgo, taking the flags and defaults of llvm-profgen. A flag that is not listed\n"
	"here is refused.\n";

#define FIELD(member) offsetof(struct conversion, member)

static const struct option_spec alias_options[] = {
	{ "pd", 0, OPTION_LIST, FIELD(count.read.inputs), "FILE", "--perfdata" },
	{ "ps", 0, OPTION_LIST, FIELD(count.read.inputs), "FILE", "--perfscript" },
	{ "up", 0, OPTION_LIST, FIELD(sources.text_counts), "FILE", "--unsymbolized-profile" },
	{ 0 },
};

enum exit_status run_as_llvm_profgen(char **arguments)
{
	CONV_CLEANUP(conversion_deinit) struct conversion conversion = { 0 };
	conversion_init(&conversion, true);
	conversion.profile.build.contexts.nests = CONV_YES;
	struct option_group aliases = { "Short for", alias_options, &conversion };
	TRY_STATUS(parse_conversion(&conversion, introduction, &aliases, arguments));

	struct read_request *read = &conversion.count.read;
	read->options.filter.excludes_descendants |= read->pid_texts.count > 0;
	conversion.profile.tuning.warns_of_density = true;
	return run_conversion("convert", &conversion);
}
