#include "inspect/jit.h"
#include "inspect/views.h"

static json_t *share_of(const struct conv_overview *overview, const struct conv_jit_share *share)
{
	json_t *functions = json_array();
	conv_vector_for_each(function, &share->functions)
		json_append(&functions, json_pack("{so so}", "name", json_from_text(function->name),
						  "samples", json_from_count(function->samples)));
	/* clang-format off */
	return json_pack("{so sf so so so so}",
		"samples", json_from_count(share->samples),
		"percent", conv_percent(share->samples, overview->recording.samples_read),
		"named_samples", json_from_count(share->named_samples),
		"mappings", json_from_count(share->mappings),
		"regions", json_from_count(share->regions),
		"functions", functions);
	/* clang-format on */
}

static json_t *files_of(const struct conv_jit_process *row)
{
	json_t *files = json_array();
	for (enum conv_jit_format format = 0; format < CONV_JIT_FORMAT_COUNT; format++) {
		const struct conv_jit_source *source = &row->sources[format];
		if (!source->was_read)
			continue;
		/* clang-format off */
		json_append(&files, json_pack("{so ss so ss}",
			"path", json_from_text(source->path),
			"format", format == CONV_JIT_DUMP ? "jitdump" : "perf-map",
			"regions", json_from_count(source->regions),
			"replaced_by", source->is_by_time ? "time" : "order"));
		/* clang-format on */
	}
	return files;
}

/* Takes both objects. NULL if either is, or if out of memory. */
static json_t *joined(json_t *first, json_t *second)
{
	if (json_object_update_new(first, second) == 0)
		return first;
	json_decref(first);
	return NULL;
}

json_t *jit_as_json(const struct conv_overview *overview)
{
	json_t *processes = json_array();
	for (size_t i = 0; i < overview->jit.processes.count; i++) {
		const struct conv_jit_process *row = &overview->jit.processes.items[i];
		if (!has_generated_code(&row->share))
			continue;
		int32_t pid = shown_pid(overview->processes.items[i].process->pid);
		json_t *owner = json_pack("{si so}", "pid", pid, "files", files_of(row));
		json_append(&processes, joined(owner, share_of(overview, &row->share)));
	}
	return joined(share_of(overview, &overview->jit.total),
		      json_pack("{so}", "processes", processes));
}
