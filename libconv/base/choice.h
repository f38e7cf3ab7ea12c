/* Options for which zero means "as by default". */
#ifndef CONV_BASE_CHOICE_H
#define CONV_BASE_CHOICE_H

#include "base/util.h"

enum conv_choice {
	CONV_BY_DEFAULT,
	CONV_YES,
	CONV_NO,
};

struct conv_setting {
	bool is_given;
	uint64_t value;
};

static inline bool conv_chosen(enum conv_choice choice, bool by_default)
{
	return choice == CONV_BY_DEFAULT ? by_default : choice == CONV_YES;
}

static inline uint64_t conv_setting_or(struct conv_setting setting, uint64_t by_default)
{
	return setting.is_given ? setting.value : by_default;
}

#endif
