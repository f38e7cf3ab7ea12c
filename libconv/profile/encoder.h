/* Writing the parts that LLVM's binary profile formats share. */
#ifndef CONV_PROFILE_ENCODER_H
#define CONV_PROFILE_ENCODER_H

#include "profile/name_table.h"

struct conv_profile_encoder {
	const struct conv_profile *profile;
	struct conv_name_table names;
	struct conv_profile_nodes functions; /* in file order */
	struct conv_call_targets targets;    /* of the line that is being written */
};

/* The encoder starts zeroed, and is to be deinitialised on failure too. */
struct conv_error *conv_profile_encoder_init(struct conv_profile_encoder *encoder,
					     const struct conv_profile *profile);
void conv_profile_encoder_deinit(struct conv_profile_encoder *encoder);

void conv_encode_header(struct conv_buffer *data, uint8_t layout);
void conv_encode_location(struct conv_buffer *data, struct conv_location location);
struct conv_error *conv_encode_summary(const struct conv_profile_encoder *encoder,
				       struct conv_buffer *data);
void conv_encode_names(const struct conv_profile_encoder *encoder, struct conv_buffer *data,
		       bool as_hashes);

/* Refers to one of the profile's names or contexts. */
void conv_encode_name(const struct conv_profile_encoder *encoder, struct conv_buffer *data,
		      const char *name);
void conv_encode_function(struct conv_profile_encoder *encoder, struct conv_buffer *data,
			  const struct conv_profile_node *function);

#endif
