/* Propeller's two files: the clusters of blocks for clang, and the order of symbols for lld. */
#include <stdio.h>

#include "output/symbol_order.h"

struct writer {
	struct conv_binary_flow *binary;
	const struct conv_format_options *options;
	struct conv_linked_functions functions;
	struct conv_clusters clusters;
	struct conv_debuginfo *debuginfo; /* opened when a source is first asked for */
	/* The names of the functions that ran, alone and then with each source that has one. */
	struct conv_strings keys;
	struct conv_table uses; /* by the number of a key */
	struct conv_buffer key;
};

static void writer_deinit(struct writer *writer)
{
	conv_debuginfo_destroy(writer->debuginfo);
	conv_linked_functions_deinit(&writer->functions);
	conv_clusters_deinit(&writer->clusters);
	conv_strings_deinit(&writer->keys);
	conv_table_deinit(&writer->uses);
	conv_buffer_deinit(&writer->key);
}

static const char *key_of(struct writer *writer, const char *name, const char *source)
{
	writer->key.bytes.count = 0;
	conv_buffer_format(&writer->key, "%s %s", name, source ? source : "");
	return conv_buffer_text(&writer->key);
}

static uint64_t uses_of(struct writer *writer, const char *name, const char *source)
{
	const char *key = key_of(writer, name, source);
	key = conv_strings_find(&writer->keys, key, strlen(key));
	return key ? conv_table_get(&writer->uses, conv_strings_number(key)) : 0;
}

static struct conv_error *add_use(struct writer *writer, const char *name, const char *source)
{
	const char *key = key_of(writer, name, source);
	key = conv_strings_intern(&writer->keys, key, strlen(key));
	return key && conv_table_add(&writer->uses, conv_strings_number(key), 1)
		       ? conv_buffer_status(&writer->key)
		       : conv_error_no_memory();
}

/* Gives NULL unless it is known, and is wanted or needed to tell the function from a namesake. */
static struct conv_error *find_source(struct writer *writer, const struct conv_cluster *cluster,
				      const char **ret)
{
	const struct conv_linked_function *function =
		&writer->functions.all.items[cluster->function];
	bool is_wanted = writer->options->names_every_source && cluster->id_count > 0;
	for (size_t i = 0; i < function->name_count; i++)
		is_wanted |= uses_of(writer, function->names[i], NULL) > 1;
	*ret = NULL;
	if (!is_wanted)
		return NULL;
	if (!writer->debuginfo)
		CONV_TRY(conv_binary_flow_describe(writer->binary, &writer->debuginfo));
	CONV_TRY(conv_debuginfo_unit_name(writer->debuginfo, function->start, ret));
	while (*ret && conv_starts_with(*ret, "./"))
		*ret += strspn(*ret + 1, "/") + 1;
	if (*ret && !conv_is_one_word(*ret))
		*ret = NULL;
	return NULL;
}

/* A function that never ran counts too, since it would be given its namesake's clusters. */
static struct conv_error *count_namesakes(struct writer *writer)
{
	for (int round = 0; round < 2; round++) {
		conv_vector_for_each(cluster, &writer->clusters.all) {
			const struct conv_linked_function *function =
				&writer->functions.all.items[cluster->function];
			bool ran = cluster->id_count > 0;
			for (size_t i = 0; ran == (round == 0) && i < function->name_count; i++) {
				if (ran || uses_of(writer, function->names[i], NULL) > 0)
					CONV_TRY(add_use(writer, function->names[i], NULL));
			}
		}
	}
	conv_vector_for_each(cluster, &writer->clusters.all) {
		const struct conv_linked_function *function =
			&writer->functions.all.items[cluster->function];
		const char *source;
		CONV_TRY(find_source(writer, cluster, &source));
		for (size_t i = 0; source && i < function->name_count; i++)
			CONV_TRY(add_use(writer, function->names[i], source));
	}
	return NULL;
}

/* What has no place in the order of functions has been counted already. */
static void count_loss(uint64_t *loss, const struct conv_linked_function *function)
{
	if (conv_linker_can_name(function))
		conv_accumulate(loss, function->heat);
}

/* Empties the cluster if no name is left to know it by. */
static struct conv_error *write_cluster(struct writer *writer, struct conv_cluster *cluster,
					struct conv_buffer *text)
{
	const struct conv_linked_function *function =
		&writer->functions.all.items[cluster->function];
	const char *source;
	CONV_TRY(find_source(writer, cluster, &source));
	size_t names = 0;
	bool has_namesake = false;
	for (size_t i = 0; i < function->name_count; i++) {
		const char *name = function->names[i];
		bool is_shared = uses_of(writer, name, source) > 1;
		has_namesake |= is_shared;
		if (is_shared || !conv_is_one_word(name))
			continue;
		if (names == 0 && source)
			conv_buffer_format(text, "m %s\n", source);
		conv_buffer_format(text, "%s %s", names++ == 0 ? "f" : "", name);
	}
	if (names == 0) {
		struct conv_build_report *report = &writer->binary->summary->build;
		count_loss(has_namesake ? &report->in_namesakes : &report->with_odd_name, function);
		*cluster = (struct conv_cluster){ .function = cluster->function };
		return NULL;
	}
	for (size_t i = 0; i < cluster->id_count; i++) {
		conv_buffer_append_text(text, i == 0 ? "\nc" : " ");
		conv_buffer_append_decimal(text, writer->clusters.ids.items[cluster->first_id + i]);
	}
	conv_buffer_append_text(text, "\n");
	return conv_buffer_status(&writer->key);
}

static bool cluster_is_before(const void *item, const void *function)
{
	return ((const struct conv_cluster *)item)->function < *(const uint32_t *)function;
}

/* Of several names it is not known which the cold part gets, and the linker warns of wrong ones. */
static struct conv_error *write_cold_parts(struct writer *writer, const struct conv_indexes *order,
					   struct conv_buffer *text)
{
	CONV_CLEANUP(conv_strings_deinit) struct conv_strings written = { 0 };
	conv_vector_for_each(index, order) {
		const struct conv_linked_function *function = &writer->functions.all.items[*index];
		size_t found =
			conv_vector_partition(&writer->clusters.all, cluster_is_before, index);
		if (found == writer->clusters.all.count ||
		    writer->clusters.all.items[found].function != *index) {
			count_loss(&writer->binary->summary->build.without_address_map, function);
			continue;
		}
		const char *name = function->names[0];
		if (!writer->clusters.all.items[found].has_cold_part || function->name_count > 1 ||
		    conv_strings_find(&written, name, strlen(name)))
			continue;
		if (!conv_strings_intern(&written, name, strlen(name)))
			return conv_error_no_memory();
		conv_buffer_format(text, "%s.cold\n", name);
	}
	return conv_buffer_status(text);
}

static struct conv_error *diagnose(const struct conv_binary_flow *binary, size_t cluster_count)
{
	const struct conv_build_report *report = &binary->summary->build;
	const struct {
		double share;
		const char *fault;
	} losses[] = {
		{ conv_percent(report->in_namesakes, report->ranges),
		  "functions that share their name with another, and keep their blocks' order; compile "
		  "with -funique-internal-linkage-names or with -g" },
		{ conv_percent(report->without_address_map, report->ranges),
		  "code without a block address map; compile all of it with clang's "
		  "-fbasic-block-address-map" },
	};
	for (size_t i = 0; i < CONV_ARRAY_COUNT(losses); i++) {
		if (losses[i].share < CONV_NOTABLE_LAYOUT_LOSS)
			continue;
		struct conv_error *error = conv_error_create(
			CONV_THIN_DEBUG_INFO,
			"%s: %.1f%% of the ranges are in %-s, and record again",
			conv_image_path(binary->image), losses[i].share, losses[i].fault);
		if (cluster_count == 0)
			return error;
		conv_warn_error(binary->options->select.log, error);
	}
	if (cluster_count > 0)
		return NULL;
	return conv_error_create(
		CONV_NO_SAMPLES,
		"%s: its samples cover no function of its block address map; record "
		"for longer",
		conv_image_path(binary->image));
}

struct conv_error *conv_write_propeller(struct conv_binary_flow *binary,
					const struct conv_format_options *options,
					struct conv_format_file *files)
{
	if (binary->summary->evidence != CONV_FROM_BRANCHES)
		return conv_error_create(
			CONV_NO_SAMPLES,
			"%s: has no branch stacks, which Propeller needs; record with "
			"`hwpgo record` or `perf record -b`",
			conv_image_path(binary->image));
	CONV_CLEANUP(writer_deinit) struct writer writer = { .binary = binary, .options = options };
	CONV_AUTO_VECTOR struct conv_indexes order = { 0 };
	CONV_TRY(conv_read_functions_to_order(binary->image, &writer.functions));
	CONV_TRY(conv_find_clusters(&binary->code, &binary->flow, &writer.functions,
				    &options->clusters, binary->options->build.progress,
				    &writer.clusters));
	CONV_TRY(conv_write_function_order(binary, &writer.functions, false, &order, &files[1]));
	CONV_TRY(count_namesakes(&writer));

	struct conv_buffer *text = &files[0].bytes;
	conv_buffer_append_text(text, "v1\n");
	size_t function_count = 0;
	size_t block_count = 0;
	conv_vector_for_each(cluster, &writer.clusters.all) {
		if (cluster->id_count > 0)
			CONV_TRY(write_cluster(&writer, cluster, text));
		function_count += cluster->id_count > 0;
		block_count += cluster->id_count;
	}
	CONV_TRY(write_cold_parts(&writer, &order, &files[1].bytes));
	CONV_TRY(diagnose(binary, function_count));
	(void)snprintf(files[0].contents, sizeof(files[0].contents),
		       "clusters:  %zu functions with %zu blocks,", function_count, block_count);
	return conv_buffer_status(text);
}
