#include "common/json_lines.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/host/clock.h"
#include "common/channel.h"
#include "common/fixed_text.h"

#define SCHEMA_VERSION 1
#define PATIENCE_NS (300 * CONV_MILLISECOND_NS)

static struct {
	atomic_bool are_on;
	const char *verb;
	uint64_t began_ns;
	pthread_mutex_t lock; /* guards all below */
	struct channel channel;
	_Atomic uint64_t lines_dropped;
	json_t *result;
} events = { .lock = PTHREAD_MUTEX_INITIALIZER };

bool events_are_on(void)
{
	return events.are_on;
}

static json_int_t elapsed_ms(void)
{
	return (json_int_t)((conv_now_ns() - events.began_ns) / CONV_MILLISECOND_NS);
}

/* Takes over `fields`, and gives false if the line was dropped. The lock is held. */
static bool send_line(const char *type, json_t *fields, bool is_last)
{
	json_t *event = json_pack("{s:i, s:s, s:I}", "version", SCHEMA_VERSION, "type", type,
				  "elapsed_ms", elapsed_ms());
	bool is_whole = json_object_update_new(event, fields) == 0;
	CONV_AUTO_BUFFER struct conv_buffer line = { 0 };
	struct conv_error *error = json_format(event, JSON_COMPACT, &line);
	bool is_sent = !error && is_whole &&
		       channel_send(&events.channel, conv_buffer_text(&line), is_last);
	conv_error_destroy(error);
	events.lines_dropped += !is_sent;
	return is_sent;
}

static void send_event(const char *type, json_t *fields)
{
	pthread_mutex_lock(&events.lock);
	send_line(type, fields, false);
	pthread_mutex_unlock(&events.lock);
}

void events_start(const char *verb, int descriptor)
{
	events.verb = verb;
	events.began_ns = conv_now_ns();
	events.result = json_pack("{s:[]}", "outputs");
	channel_open(&events.channel, descriptor);
	events.are_on = true;
	send_event("start", json_pack("{s:s}", "verb", verb));
}

void events_send_phase(const char *name, const char *subject)
{
	if (events.are_on)
		send_event("phase", json_pack("{s:s, s:o}", "name", name, "subject",
					      json_from_text(subject)));
}

void events_send_progress(uint64_t done, uint64_t total, json_t *details)
{
	pthread_mutex_lock(&events.lock);
	if (events.are_on && !channel_is_behind(&events.channel)) {
		json_t *fields = json_pack("{s:o, s:o?}", "done", json_from_count(done), "total",
					   total > 0 ? json_from_count(total) : NULL);
		json_object_update(fields, details);
		send_line("progress", fields, false);
	}
	pthread_mutex_unlock(&events.lock);
	json_decref(details);
}

static const struct advice {
	const char *code;
	const char *remedy;
} general_advice[] = {
	{ "usage", "correct the command line, as --help describes it" },
	{ "no-memory", "free some memory, use fewer threads (-j 1), or give less input" },
	{ "io", "check that the path exists, that it may be used, and that the disk has room" },
	{ "wrong-kind", "check that the right file is named" },
	{ "damaged", "copy or make the file again" },
	{ "truncated", "copy or make the file again" },
	{ "binary-absent", "record a run that uses the binary" },
	{ "no-debug-info",
	  "build with -gline-tables-only -fdebug-info-for-profiling, or name the debug file" },
};

/* For a message that has no remedy of its own. */
static const char *general_remedy(const char *code)
{
	for (size_t i = 0; i < CONV_ARRAY_COUNT(general_advice); i++) {
		if (strcmp(code, general_advice[i].code) == 0)
			return general_advice[i].remedy;
	}
	return "remove the cause that the message names";
}

void events_send_diagnostic(const char *severity, const char *code, const char *message,
			    const char *remedy)
{
	if (events.are_on)
		send_event("diagnostic",
			   json_pack("{s:s, s:s, s:o, s:o}", "severity", severity, "code", code,
				     "message", json_from_text(message), "remedy",
				     json_from_text(remedy ? remedy : general_remedy(code))));
}

void events_send_message(const char *text)
{
	if (events.are_on)
		send_event("message", json_pack("{s:o}", "text", json_from_text(text)));
}

void events_add_to_result(const char *list, json_t *item)
{
	pthread_mutex_lock(&events.lock);
	if (events.result && !json_object_get(events.result, list))
		json_object_set_new(events.result, list, json_array());
	json_array_append_new(json_object_get(events.result, list), item);
	pthread_mutex_unlock(&events.lock);
}

static const char *status_name(int exit_code, int signal_number)
{
	if (signal_number != 0)
		return "cancelled";
	return exit_code == 0 ? "ok" : "failed";
}

static void add_text_member(struct fixed_text *line, const char *name, const char *text)
{
	fixed_text_add(line, ",");
	fixed_text_add_json(line, name);
	fixed_text_add(line, ":");
	fixed_text_add_json(line, text);
}

static void open_bare_line(struct fixed_text *line, const char *type)
{
	fixed_text_add(line, "{\"version\":");
	fixed_text_add_number(line, SCHEMA_VERSION);
	add_text_member(line, "type", type);
	fixed_text_add(line, ",\"elapsed_ms\":");
	fixed_text_add_number(line, (uint64_t)elapsed_ms());
}

/* An error and the result, as two lines that need no memory. The second is not ended. */
static void format_failure(struct fixed_text *lines, const char *code, const char *message,
			   int exit_code, int signal_number)
{
	open_bare_line(lines, "diagnostic");
	add_text_member(lines, "severity", "error");
	add_text_member(lines, "code", code);
	add_text_member(lines, "message", message);
	add_text_member(lines, "remedy", general_remedy(code));
	fixed_text_add(lines, "}\n");
	open_bare_line(lines, "result");
	add_text_member(lines, "verb", events.verb);
	add_text_member(lines, "status", status_name(exit_code, signal_number));
	fixed_text_add(lines, ",\"exit_code\":");
	fixed_text_add_number(lines, (uint64_t)exit_code);
	fixed_text_add(lines, ",\"outputs\":[],\"lines_dropped\":");
	fixed_text_add_number(lines, events.lines_dropped);
	fixed_text_add(lines, "}");
}

void events_fail_in_handler(const char *code, const char *message, int exit_code)
{
	struct fixed_text lines = { 0 };
	format_failure(&lines, code, message, exit_code, 0);
	fixed_text_add(&lines, "\n");
	channel_send_last(&events.channel, lines.bytes, PATIENCE_NS);
}

/* A caller waits for the result, so one is sent even if there is no memory to make it. */
static void send_bare_result(int exit_code, int signal_number)
{
	struct fixed_text lines = { 0 };
	format_failure(&lines, "no-memory", "out of memory", exit_code, signal_number);
	channel_send(&events.channel, lines.bytes, true);
}

void events_send_result(int exit_code, int signal_number)
{
	if (!events.are_on)
		return;
	pthread_mutex_lock(&events.lock);
	json_t *fields = json_pack("{s:s, s:s, s:i, s:o}", "verb", events.verb, "status",
				   status_name(exit_code, signal_number), "exit_code", exit_code,
				   "lines_dropped", json_from_count(events.lines_dropped));
	if (json_object_update_new(fields, events.result) != 0) {
		json_decref(fields);
		fields = NULL;
	}
	events.result = NULL;
	if (!send_line("result", fields, true))
		send_bare_result(exit_code, signal_number);
	channel_close(&events.channel, PATIENCE_NS);
	pthread_mutex_unlock(&events.lock);
}
