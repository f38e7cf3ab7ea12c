# The shared library, installing and packaging. Included by the top Makefile.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
# Its option tables become the man pages and completions. A cross build names one that runs here.
NATIVE_HWPGO ?= $(BUILD)/hwpgo
DEB_MAINTAINER ?= hwpgo maintainers <hwpgo@localhost>
VERSION := $(shell sed -n 's/^.define VERSION "\(.*\)"$$/\1/p' cmd/main.c)
DROPINS := $(shell sed -n 's/^.{ "\(.*\)", run_as_.*/\1/p' cmd/main.c)
SONAME := libconv.so.1
EXPORTS := libconv/api/exports.map
INSTALLABLES := $(BUILD)/hwpgo $(BUILD)/$(SONAME)

quote = '$(subst ','\'',$(1))'
settings = $(foreach name,BUILD VERSION DROPINS SONAME NATIVE_HWPGO $(1),$(name)=$(call quote,$($(name))))

.PHONY: install uninstall deb

all: $(INSTALLABLES)

# From the archive, so that only what the public functions need is linked.
$(BUILD)/$(SONAME): $(BUILD)/obj/libconv/api/converter.o $(BUILD)/libconv.a $(EXPORTS)
	$(call brief,LD) $(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),--version-script,$(EXPORTS) \
		-o $@ $(filter-out $(EXPORTS),$^) $(LIBCONV_LIBS)

install: $(INSTALLABLES)
install uninstall:
	$(call settings,DESTDIR PREFIX LIBDIR) scripts/install $@

deb: $(INSTALLABLES)
	$(call settings,DEB_MAINTAINER) scripts/package

# One file that runs on any x86-64 Linux.
STATIC := $(BUILD)/static
.PHONY: static test-static

static: $(STATIC)/hwpgo

$(STATIC)/libisal.a: scripts/static-libraries
	$(call brief,GET) CC='$(CC)' scripts/static-libraries $(STATIC)

$(STATIC)/hwpgo: $(call objects,$(CMD_SOURCES) cmd/static/glibc/no_modules.c) $(BUILD)/libconv.a \
		$(STATIC)/libisal.a
	$(call brief,LD) $(CC) $(CFLAGS) $(LDFLAGS) -static-pie -s -Wl,--wrap=dlopen,--wrap=iconv_open \
		-L$(STATIC) -o $@ $^ $(CMD_LIBS) $(LIBCONV_LIBS) -llzma -lbz2

test-static: $(STATIC)/hwpgo $(BUILD)/hwpgo
	$(TEST_ENVIRONMENT) HWPGO_STATIC=$(abspath $<) $(PYTHON) -m pytest tests/static
