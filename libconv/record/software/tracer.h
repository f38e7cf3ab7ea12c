/* Handles every stop of the traced threads, and takes the samples. */
#ifndef CONV_RECORD_SOFTWARE_TRACER_H
#define CONV_RECORD_SOFTWARE_TRACER_H

#include "record/software/burst.h"
#include "record/software/tasks.h"

/* Other work gets its turn, however many stops keep coming. */
enum {
	CONV_STOPS_IN_A_ROW = 64
};

struct conv_tracer {
	const struct conv_record_options *options;
	struct conv_record_report *report;
	struct conv_spool *spool;
	struct conv_lookahead *lookahead;
	struct conv_tasks tasks;
	struct conv_mapping_reader mappings;

	pid_t target;
	bool awaits_exec; /* until then, the target runs our code */
	bool target_has_ended;
	bool target_is_stopped;
	uint64_t target_stops;
	unsigned int served_in_a_row;
	uint64_t quiet_ns; /* when last no thread was stopped */
	uint64_t period_ns;
	uint64_t usual_cost_ns; /* of a burst */
	struct conv_burst burst;
};

/* Asks a thread to stop, for a sample or for a repair. */
void conv_tracer_interrupt(struct conv_task *task, bool for_sample);

/* Handles the stops and exits that are waiting. */
struct conv_error *conv_tracer_serve(struct conv_tracer *tracer);

#endif
