/* docs/ide.md has the schema. */
#include "common/json.h"
#include "common/messages.h"

#include "check/views.h"

enum {
	SCHEMA_VERSION = 1
};

static json_t *array_of(const struct conv_texts *texts)
{
	json_t *array = json_array();
	conv_vector_for_each(text, texts)
		json_append(&array, json_from_text(*text));
	return array;
}

static json_t *profile_json(const struct conv_assessment *assessment)
{
	if (!assessment->profile)
		return json_null();
	CONV_AUTO_VECTOR struct conv_texts traits = { 0 };
	if (!conv_list_traits(assessment, &traits))
		return NULL;
	return json_pack("{s:o, s:o, s:o}", "path",
			 json_from_text(assessment->inputs->profile_path), "functions",
			 json_from_count(assessment->profile->functions.count), "traits",
			 array_of(&traits));
}

static json_t *samples_json(const struct conv_sampled_binaries *sampled)
{
	if (sampled->binaries.count == 0)
		return json_null();
	json_t *binaries = json_array();
	conv_vector_for_each(binary, &sampled->binaries)
		json_append(&binaries, json_pack("{s:o, s:o}", "path", json_from_text(binary->path),
						 "kept", json_from_count(binary->samples_kept)));
	return json_pack("{s:o, s:o, s:o}", "read", json_from_count(sampled->quality.samples_read),
			 "kept", json_from_count(sampled->quality.samples_kept), "binaries",
			 binaries);
}

static json_t *verdict_json(const struct conv_assessment *assessment,
			    const struct conv_verdict *verdict)
{
	CONV_AUTO_BUFFER struct conv_buffer text = { 0 };
	CONV_AUTO_BUFFER struct conv_buffer spelled = { 0 };
	const char *remedy =
		verdict->passed
			? NULL
			: with_flags(conv_describe_remedy(assessment, verdict, &text), &spelled);
	if (text.failed || spelled.failed)
		return NULL;
	return json_pack("{s:s, s:b, s:f, s:f, s:s?, s:o}", "name", verdict->criterion->name,
			 "passed", verdict->passed, "value", verdict->value, "limit",
			 verdict->limit, "remedy", remedy, "binary",
			 json_from_text(verdict->binary));
}

static json_t *layout_json(const struct conv_assessment *assessment)
{
	if (assessment->sampled.binaries.count == 0)
		return json_null();
	const struct conv_verdict *verdict = &assessment->layout;
	return json_pack("{s:b, s:f, s:f, s:o, s:I}", "dense", assessment->length_for_layout == 1,
			 "value", verdict->value, "limit", verdict->limit, "binary",
			 json_from_text(verdict->binary), "length_needed",
			 (json_int_t)assessment->length_for_layout);
}

static json_t *misfit_json(const struct conv_misfit *misfit)
{
	bool is_shifted = misfit->fault == CONV_FAULT_SHIFTED;
	return json_pack("{s:o, s:s, s:f, s:o, s:o, s:o}", "symbol", json_from_text(misfit->name),
			 "fault", conv_fault_name(misfit->fault), "percent", misfit->share,
			 "new_symbol", json_from_text(misfit->new_name), "offset",
			 is_shifted ? json_integer(misfit->first_shifted_line) : json_null(),
			 "shift", is_shifted ? json_integer(misfit->shift) : json_null());
}

static json_t *flags_json(const struct conv_assessment *assessment)
{
	if (!assessment->profile)
		return json_array();
	CONV_AUTO_BUFFER struct conv_buffer storage = { 0 };
	CONV_AUTO_VECTOR struct conv_texts flags = { 0 };
	return conv_list_compiler_flags(assessment, &storage, &flags) ? array_of(&flags) : NULL;
}

struct conv_error *print_assessment_json(const struct conv_assessment *assessment)
{
	json_t *checks = json_array();
	conv_vector_for_each(verdict, &assessment->verdicts)
		json_append(&checks, verdict_json(assessment, verdict));
	json_t *misfits = json_array();
	conv_vector_for_each(misfit, &assessment->fitting.fit.misfits)
		json_append(&misfits, misfit_json(misfit));
	return json_print(json_pack(
		"{s:i, s:b, s:o, s:o, s:o, s:I, s:o, s:o, s:o}", "version", SCHEMA_VERSION,
		"passed", assessment->passed, "profile", profile_json(assessment), "samples",
		samples_json(&assessment->sampled), "checks", checks, "length_needed",
		(json_int_t)assessment->length_needed, "layout", layout_json(assessment), "misfits",
		misfits, "flags", flags_json(assessment)));
}
