/* The verbs. Each takes the arguments after its name, ending in NULL. */
#ifndef CMD_VERBS_H
#define CMD_VERBS_H

#include "common/messages.h"

enum exit_status run_check(char **arguments);
enum exit_status run_compare(char **arguments);
enum exit_status run_convert(char **arguments);
enum exit_status run_count(char **arguments);
enum exit_status run_emit(char **arguments);
enum exit_status run_flags(char **arguments);
enum exit_status run_inspect(char **arguments);
enum exit_status run_merge(char **arguments);
enum exit_status run_optimize(char **arguments);
enum exit_status run_rebase(char **arguments);
enum exit_status run_record(char **arguments);
enum exit_status run_report(char **arguments);
enum exit_status run_script(char **arguments);

#endif
