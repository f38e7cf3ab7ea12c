/* Lets calls/machine.c build for a target that has no C library here. */
#ifndef STDIO_H
#define STDIO_H

#define fputs(text, stream) ((void)(text))

#endif
