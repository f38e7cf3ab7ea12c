/* Errors. A call that can fail returns a struct conv_error *, which is NULL on success. */
#ifndef CONV_ERROR_H
#define CONV_ERROR_H

#ifdef __cplusplus
extern "C" {
#endif

struct conv_error;

/* A stable word for the kind of failure, such as "io" or "wrong-build". Never freed. */
const char *conv_error_code(const struct conv_error *error);

/* The file, the place and the remedy, for a person. Lives as long as the error. */
const char *conv_error_message(const struct conv_error *error);

/* The end of the message that says what to do, or NULL. Lives as long as the error. */
const char *conv_error_remedy(const struct conv_error *error);

/* Accepts NULL. */
void conv_error_destroy(struct conv_error *error);

#ifdef __cplusplus
}
#endif

#endif
