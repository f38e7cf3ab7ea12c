/* What to do about an error or a warning, apart from what is wrong. */
#ifndef CMD_REMEDY_H
#define CMD_REMEDY_H

/* The end of the message, or general advice for its code. Lives as long as the message. */
const char *remedy_of(const char *code, const char *message);

#endif
