#include "perf_file.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>

#include "fail.h"

enum {
	/* Ties the name of the event to its attribute. */
	EVENT_ID = 1,
	/* perf would take the generic branch event, at a period of 1, for a trace without stacks.
	 */
	INTEL_NEAR_TAKEN_BRANCHES = 0x20c4,
};

enum feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_ARCH = 6,
	FEATURE_EVENT_DESC = 12,
	FEATURE_BRANCH_STACK = 15,
};

struct section {
	uint64_t offset;
	uint64_t size;
};

struct file_header {
	char magic[8];
	uint64_t size;
	uint64_t attribute_size;
	struct section attributes;
	struct section records;
	struct section event_types;
	uint64_t features[4];
};

struct file_attribute {
	struct perf_event_attr event;
	struct section ids;
};

/* The sections lie after a table of their places, in the order of their bits. */
struct features {
	uint64_t bits;
	struct section places[4];
	unsigned count;
	struct buffer contents;
};

static struct perf_event_attr describe_event(const struct options *options)
{
	struct perf_event_attr event = {
		.type = PERF_TYPE_RAW,
		.size = sizeof(event),
		.config = INTEL_NEAR_TAKEN_BRANCHES,
		.sample_period = options->period,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_PERIOD | PERF_SAMPLE_BRANCH_STACK,
		.branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY,
		.inherit = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.mmap = 1,
		.mmap2 = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.sample_id_all = 1,
		.build_id = options->build_ids == BUILD_IDS_IN_MAPPINGS,
	};

	if (options->call_chains)
		event.sample_type |= PERF_SAMPLE_CALLCHAIN;
	return event;
}

/* Makes a section of what was added to the contents since the previous one. */
static void end_feature(struct features *features, enum feature feature)
{
	uint64_t start = 0;
	for (unsigned i = 0; i < features->count; i++)
		start += features->places[i].size;

	features->places[features->count++] =
		(struct section){ start, features->contents.size - start };
	features->bits |= UINT64_C(1) << feature;
}

static void put_string(struct buffer *buffer, const char *text)
{
	buffer_put_u32(buffer, padded_length(text));
	buffer_put_padded(buffer, text);
}

static void put_event_description(struct buffer *buffer, const struct options *options)
{
	struct perf_event_attr event = describe_event(options);

	buffer_put_u32(buffer, 1); /* events */
	buffer_put_u32(buffer, sizeof(event));
	buffer_put(buffer, &event, sizeof(event));
	buffer_put_u32(buffer, 1); /* ids */
	put_string(buffer, options->event_name);
	buffer_put_u64(buffer, EVENT_ID);
}

static struct features make_features(const struct options *options, const struct buffer *build_ids)
{
	struct features features = { 0 };

	if (build_ids->size > 0) {
		buffer_put(&features.contents, build_ids->bytes, build_ids->size);
		end_feature(&features, FEATURE_BUILD_ID);
	}
	put_string(&features.contents, "x86_64");
	end_feature(&features, FEATURE_ARCH);
	put_event_description(&features.contents, options);
	end_feature(&features, FEATURE_EVENT_DESC);
	end_feature(&features, FEATURE_BRANCH_STACK);
	return features;
}

static void put_features(struct buffer *file, const struct features *features)
{
	uint64_t start = file->size + (features->count * sizeof(struct section));

	for (unsigned i = 0; i < features->count; i++) {
		buffer_put_u64(file, start + features->places[i].offset);
		buffer_put_u64(file, features->places[i].size);
	}
	buffer_put(file, features->contents.bytes, features->contents.size);
}

static void save(const struct buffer *contents, const char *path)
{
	FILE *file = fopen(path, "wb");

	if (!file || fwrite(contents->bytes, contents->size, 1, file) != 1 || fclose(file) != 0)
		fail("write", path);
}

void perf_file_write(const struct options *options, const struct buffer *records,
		     const struct buffer *build_ids)
{
	struct features features = make_features(options, build_ids);
	struct file_attribute attribute = {
		.event = describe_event(options),
		.ids = { sizeof(struct file_header), sizeof(uint64_t) },
	};
	uint64_t attribute_offset = attribute.ids.offset + attribute.ids.size;
	struct file_header header = {
		.magic = { 'P', 'E', 'R', 'F', 'I', 'L', 'E', '2' },
		.size = sizeof(header),
		.attribute_size = sizeof(attribute),
		.attributes = { attribute_offset, sizeof(attribute) },
		.records = { attribute_offset + sizeof(attribute), records->size },
		.features = { features.bits },
	};

	struct buffer file = { 0 };
	buffer_put(&file, &header, sizeof(header));
	buffer_put_u64(&file, EVENT_ID);
	buffer_put(&file, &attribute, sizeof(attribute));
	buffer_put(&file, records->bytes, records->size);
	put_features(&file, &features);
	save(&file, options->output);
	free(file.bytes);
	free(features.contents.bytes);
}
