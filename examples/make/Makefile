# make hwpgo-record    builds the program and records a training run
# make                 converts the recording and rebuilds with the profile
# make hwpgo-check     fails if the profile is thin or stale

CC = clang
CFLAGS = -O2
objects = main.o filters.o

smooth: $(objects)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^

$(objects): filters.h

.PHONY: clean
clean:
	$(RM) smooth $(objects)

HWPGO_BINARIES = smooth
HWPGO_OBJECTS = $(objects)
HWPGO_COMMAND = ./smooth 1 300
HWPGO_PROFILE = smooth.prof
include hwpgo.mk
