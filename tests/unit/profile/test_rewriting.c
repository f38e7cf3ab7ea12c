/* A profile that llvm-profdata wrote means the same to LLVM after we read and wrote it. */
#include <stdio.h>

#include "profile/read.h"
#include "profile/write.h"
#include "session/input.h"
#include "support/unit.h"
#include "support/workshop.h"

#define MERGE "llvm-profdata-22 merge --sample "
#define CLANG "clang-22 -O2 -g -fdebug-info-for-profiling -S -emit-llvm program.c -o - "
#define PROBES "-fpseudo-probe-for-profiling "
/* What clang gives a function with one branch and one call. */
#define CHECKSUM "!CFGChecksum: 281547593931412\n"

static const char program[] = "void event(int);\n"
			      "static void leaf(int x) {\n"
			      "  if (x)\n"
			      "    event(x); }\n"
			      "void root(int x) {\n"
			      "  if (x > 3)\n"
			      "    leaf(x - 9); }\n";

static const char lines[] =
	"root:9000:100\n 1: 100\n 2: 70 leaf:70\n 2: leaf:900\n  1: 70\n  2.2: 5\n"
	"leaf.__uniq.7:10:1\n 1: 1 event:1\n";

/* As text, ":10" sorts before ":2", and "]" after both. */
static const char contexts[] = "[root]:9000:100\n 1: 100\n 2: 70 leaf:70\n"
			       "[root:2 @ leaf]:900:70\n 1: 70\n 2: 5\n !Attributes: 1\n"
			       "[root:10 @ leaf]:900:7\n 1: 7\n"
			       "[root:2.3 @ rootless:1 @ leaf]:900:7\n 1: 9\n";

static const char probes[] =
	"root:400:100\n 1: 100\n 2: 70\n 3: 100\n"
	" 4: leaf:145\n  1: 70\n  2: 5\n  3: 70\n  " CHECKSUM "  !Attributes: 6\n"
	" " CHECKSUM "leaf:145:70\n 1: 70\n 2: 5\n 3: 70\n " CHECKSUM;

static const char probe_contexts[] =
	"[root]:400:100\n 1: 100\n 2: 70\n 3: 100\n " CHECKSUM
	"[root:4 @ leaf]:145:70\n 1: 70\n 2: 5\n " CHECKSUM " !Attributes: 2\n";

static struct conv_error *read_profile(const char *path, const struct conv_log *log,
				       struct conv_profile *profile)
{
	CONV_CLEANUP(conv_input_deinit) struct conv_input input = { 0 };
	CONV_TRY(conv_input_open(&input, path, CONV_EXPECT_PROFILE));
	return conv_profile_read_stream(input.stream, log, profile);
}

static void rewrite(conv_profile_writer *format, struct conv_write_options options)
{
	CONV_CLEANUP(conv_profile_deinit) struct conv_profile profile = { 0 };
	CONV_AUTO_BUFFER struct conv_buffer bytes = { 0 };
	assert_succeeds(read_profile("theirs", NULL, &profile));
	assert_succeeds(format(&profile, &options, &bytes));
	FILE *file = fopen("ours", "wb");
	assert(file);
	assert_int_equal(fwrite(bytes.bytes.items, bytes.bytes.count, 1, file), 1);
	assert_int_equal(fclose(file), 0);
}

/* The command ends where a profile's name follows. */
static void assert_same_output(const char *command)
{
	workshop_run("%stheirs", command);
	assert_int_equal(rename("output", "expected"), 0);
	workshop_run("%sours", command);
	assert_int_equal(rename("output", "found"), 0);
	workshop_run("cmp expected found");
}

static void assert_same_meaning(const char *compile)
{
	assert_same_output(MERGE "--text -o - ");
	assert_same_output("llvm-profdata-22 show --sample --detailed-summary --function=none ");
	assert_same_output(compile);
	workshop_run("grep -q branch_weights found");
}

static void check_sections(const char *text, const char *compile)
{
	workshop_write("program.c", program);
	workshop_write("source", text);
	workshop_run(MERGE "--text source -o theirs");
	rewrite(conv_write_text, (struct conv_write_options){ 0 });
	workshop_run("cmp theirs ours");

	workshop_run(MERGE "--profile-isfs --gen-partial-profile source -o theirs");
	rewrite(conv_write_extbinary, (struct conv_write_options){ 0 });
	assert_same_output("llvm-profdata-22 show --sample --show-sec-info-only ");
	assert_same_meaning(compile);

	workshop_run(MERGE "--use-md5 source -o theirs");
	rewrite(conv_write_extbinary, (struct conv_write_options){ .compress = true });
	assert_same_meaning(compile);
}

UNIT_TEST(lines_survive)
{
	check_sections(lines, CLANG "-fprofile-sample-use=");
	workshop_run(MERGE "--binary source -o theirs");
	rewrite(conv_write_binary, (struct conv_write_options){ 0 });
	workshop_run("cmp theirs ours");
}

UNIT_TEST(contexts_survive)
{
	check_sections(contexts, CLANG "-fprofile-sample-use=");
}

UNIT_TEST(probes_survive)
{
	check_sections(probes, CLANG PROBES "-fprofile-sample-use=");
	check_sections(probe_contexts, CLANG PROBES "-fprofile-sample-use=");
}

UNIT_TEST(the_plain_binary_format_refuses_probes)
{
	CONV_CLEANUP(conv_profile_deinit) struct conv_profile profile = { .probe_based = true };
	CONV_AUTO_BUFFER struct conv_buffer bytes = { 0 };
	assert_fails(conv_write_binary(&profile, NULL, &bytes), CONV_UNSUPPORTED, "extbinary");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lines_survive),
		cmocka_unit_test(contexts_survive),
		cmocka_unit_test(probes_survive),
		cmocka_unit_test(the_plain_binary_format_refuses_probes),
	};
	return cmocka_run_group_tests(tests, workshop_enter, workshop_leave);
}
