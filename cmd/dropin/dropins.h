/* What hwpgo does when it is called through a link that has another converter's name. */
#ifndef CMD_DROPIN_DROPINS_H
#define CMD_DROPIN_DROPINS_H

#include "common/messages.h"

enum exit_status run_as_llvm_profgen(char **arguments);
enum exit_status run_as_create_llvm_prof(char **arguments);
enum exit_status run_as_create_gcov(char **arguments);

#endif
