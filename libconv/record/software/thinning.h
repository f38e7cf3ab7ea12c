/*
 * Keeps a long recording in proportion. Whenever its samples reach a size, half of the bursts so
 * far are struck out and the rate is halved, so that every part of the run keeps the same weight.
 */
#ifndef CONV_RECORD_SOFTWARE_THINNING_H
#define CONV_RECORD_SOFTWARE_THINNING_H

#include "base/vector.h"
#include "record/record.h"

/* Neighbouring samples of one burst, which one record can cover. */
struct conv_sample_stretch {
	uint64_t file_offset;
	uint64_t burst;
	uint16_t size;
	uint16_t sample_count;
};

/* Zero it and set the members above the gap. */
struct conv_thinning {
	int descriptor; /* or -1 for a pipe, where only the rate can fall */
	struct conv_record_report *report;

	uint64_t size; /* of the samples that stand */
	CONV_VECTOR(struct conv_sample_stretch) standing;
	CONV_VECTOR(struct conv_sample_stretch) doomed;
};

void conv_thinning_deinit(struct conv_thinning *thinning);

/* False if out of memory. */
bool conv_thinning_note_sample(struct conv_thinning *thinning, uint64_t file_offset, size_t size,
			       uint64_t burst);

/* Strikes out up to `limit` stretches within the bytes written. Returns an errno value, or 0. */
int conv_thinning_strike(struct conv_thinning *thinning, uint64_t written_size, size_t limit);

#endif
