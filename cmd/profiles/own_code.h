/* Tells counting where the binaries' own code is, which scaling by a period needs. */
#ifndef CMD_PROFILES_OWN_CODE_H
#define CMD_PROFILES_OWN_CODE_H

#include <pthread.h>

#include "collect/counter.h"
#include "emit/targets.h"

/* Zero it and set the first three members. */
struct own_code {
	const struct conv_images *named;
	bool only_one_matters;		  /* no other module's counts will be used */
	const struct conv_search *search; /* for the modules that are not named, or NULL */
	struct conv_images located;
	pthread_mutex_t lock; /* of `located` */
	_Atomic bool lacks_memory;
};

void own_code_deinit(struct own_code *code);

struct conv_code_test own_code_test(struct own_code *code);

/* The test cannot fail, so call this after it was used. */
struct conv_error *own_code_status(const struct own_code *code);

#endif
