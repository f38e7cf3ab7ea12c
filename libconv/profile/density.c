#include "profile/density.h"

#include "profile/trim.h"

struct body {
	uint64_t sum;
	uint64_t lines;
};

static void add_lines(const struct conv_profile_node *node, struct body *body)
{
	body->lines += node->lines.count;
	conv_vector_for_each(line, &node->lines)
		conv_accumulate(&body->sum, line->count);
	conv_vector_for_each(inlinee, &node->inlinees)
		add_lines(*inlinee, body);
}

static double density_of(const struct body *body)
{
	return (double)body->sum / (double)body->lines;
}

static int compare_densest_first(const void *left, const void *right)
{
	return CONV_COMPARE(density_of(right), density_of(left));
}

struct conv_error *conv_profile_density(const struct conv_profile *profile, uint64_t cutoff,
					double *density)
{
	CONV_AUTO_VECTOR CONV_VECTOR(struct body) bodies = { 0 };
	double whole = 0;
	conv_vector_for_each(function, &profile->functions) {
		struct body body = { 0 };
		add_lines(*function, &body);
		whole += (double)body.sum;
		if (body.lines > 0 && !conv_vector_push(&bodies, body))
			return conv_error_no_memory();
	}
	conv_vector_sort(&bodies, compare_densest_first);

	double left = whole * (double)cutoff / CONV_CUTOFF_WHOLE;
	*density = 0;
	for (size_t i = 0; i < bodies.count && left > 0; i++) {
		left -= (double)bodies.items[i].sum;
		*density = density_of(&bodies.items[i]);
	}
	return NULL;
}
