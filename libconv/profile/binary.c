/* LLVM's plain binary format: the summary, the names and the functions, with no table. */
#include "profile/write.h"

#include "profile/binary_format.h"
#include "profile/encoder.h"

/* NULL if the compiler would make the same of the profile in this format as in text. */
static const char *what_would_be_lost(const struct conv_profile *profile)
{
	if (profile->probe_based)
		return "the checksums of pseudo probes";
	if (profile->context_sensitive || profile->pre_inlined)
		return "calling contexts";
	return profile->hashed_names && profile->functions.count > 0 ? "hashed names" : NULL;
}

struct conv_error *conv_write_binary(const struct conv_profile *profile,
				     const struct conv_write_options *options,
				     struct conv_buffer *file)
{
	(void)options;
	const char *lost = what_would_be_lost(profile);
	if (lost)
		return conv_error_create(
			CONV_UNSUPPORTED,
			"the plain binary format cannot hold %s; use {format} extbinary", lost);
	CONV_CLEANUP(conv_profile_encoder_deinit) struct conv_profile_encoder encoder = { 0 };
	CONV_TRY(conv_profile_encoder_init(&encoder, profile));
	conv_encode_header(file, CONV_LAYOUT_PLAIN);
	CONV_TRY(conv_encode_summary(&encoder, file));
	conv_encode_names(&encoder, file, false);
	conv_vector_for_each(function, &encoder.functions)
		conv_encode_function(&encoder, file, *function);
	return conv_buffer_status(file);
}
