/*
 * Turns recordings of one binary into a profile for clang -fprofile-sample-use, as `hwpgo convert`
 * does. A converter serves one thread at a time; separate converters are independent.
 */
#ifndef CONV_CONVERTER_H
#define CONV_CONVERTER_H

#include <conv/error.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct conv_converter;

/*
 * Gets a warning, with a code and a message like those of an error. Both live until it returns.
 * It may be called from the library's threads, one call at a time, and must not use the converter.
 */
typedef void conv_warning_handler(void *context, const char *code, const char *message);

/* Opens the binary and finds its debug info. `handler` may be NULL. On failure `*ret` is NULL. */
struct conv_error *conv_converter_create(const char *binary, conv_warning_handler *handler,
					 void *context, struct conv_converter **ret);

/* Accepts NULL. */
void conv_converter_destroy(struct conv_converter *converter);

/*
 * Adds the samples of perf.data, perf script text or a SEP trace. "-" is standard input. If this
 * fails, part of the recording may have been counted, so the converter refuses to write.
 */
struct conv_error *conv_converter_add_recording(struct conv_converter *converter, const char *path);

/*
 * Writes the profile of all recordings added so far. `format` is "extbinary", "text", "binary",
 * "gcc", or NULL for the first. A profile that would be empty is a failure, and a failure leaves an
 * earlier file as it was. A pipe or a device is written directly. "-" is no special name here.
 */
struct conv_error *conv_converter_write_profile(struct conv_converter *converter, const char *path,
						const char *format);

/*
 * The last attempt to write accounts for every sample: those kept and those dropped add up to
 * those read. All are 0 if there was none, or if it failed before it chose the samples.
 */
uint64_t conv_converter_samples_read(const struct conv_converter *converter);
uint64_t conv_converter_samples_kept(const struct conv_converter *converter);

/*
 * Lists why samples were dropped, for `index` from 0 until it returns NULL. Sets `*samples`, and
 * returns a stable word, such as "other_module", which is never freed. Words may be added.
 */
const char *conv_converter_samples_dropped(const struct conv_converter *converter, size_t index,
					   uint64_t *samples);

#ifdef __cplusplus
}
#endif

#endif
