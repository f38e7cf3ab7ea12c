# Profile-guided builds with hwpgo and clang. Set these, then `include hwpgo.mk` last:
#
#   HWPGO_BINARIES         the executables and shared libraries to optimize
#   HWPGO_OBJECTS          their object files, unless they are compiled straight from sources
#   HWPGO_COMMAND          the training run
#   HWPGO_PROFILE          optional: a checked-in profile
#   HWPGO_RECORD_OPTIONS, HWPGO_CONVERT_OPTIONS, HWPGO_DIR, HWPGO    optional
#
# They are compiled with the profile of the last recording, or else with HWPGO_PROFILE, or else
# with none. The flags arrive through CFLAGS, CXXFLAGS and LDFLAGS. It adds these targets:
#
#   hwpgo-record    builds the binaries and records HWPGO_COMMAND
#   hwpgo-convert   turns the recording into a profile, as every build does first
#   hwpgo-forget    removes the recording
#   hwpgo-save      writes the recording's profile to HWPGO_PROFILE, and removes the recording

HWPGO ?= hwpgo
HWPGO_DIR ?= .hwpgo

$(if $(filter extra-prereqs,$(.FEATURES)),,$(error hwpgo.mk needs GNU make 4.3 or later))
$(if $(HWPGO_BINARIES),,$(error set HWPGO_BINARIES before including hwpgo.mk))
$(if $(word 2,$(HWPGO_DIR)),$(error HWPGO_DIR has a space; give a relative path without one))

hwpgo_default_goal := $(.DEFAULT_GOAL)
hwpgo_quote = '$(subst ','\'',$(1))'
hwpgo_recording := $(HWPGO_DIR)/recording
hwpgo_latest := $(HWPGO_DIR)/latest.prof
hwpgo_in_use := $(HWPGO_DIR)/in-use.prof
hwpgo_saved := $(call hwpgo_quote,$(HWPGO_PROFILE))
hwpgo_has_recording := $(wildcard $(hwpgo_recording)/perf.data)

ifneq ($(hwpgo_has_recording),)
hwpgo_source := $(hwpgo_latest)
else ifneq ($(shell test -f $(hwpgo_saved) && echo found),)
hwpgo_source := $(hwpgo_saved)
else ifneq ($(HWPGO_COMMAND),)
hwpgo_source := /dev/null
else ifneq ($(HWPGO_PROFILE),)
$(error $(HWPGO_PROFILE) does not exist; check the path, or set HWPGO_COMMAND to record)
else
$(error set HWPGO_COMMAND or HWPGO_PROFILE before including hwpgo.mk)
endif

# Flags

hwpgo_use := $(if $(filter /dev/null,$(hwpgo_source)),,-fprofile-sample-use=$(hwpgo_in_use))

# -gline-tables-only would reduce the full debug info of a build that asks for it.
hwpgo_debug_flags := -g -g1 -g2 -g3 -ggdb -ggdb1 -ggdb2 -ggdb3 -gdwarf%
hwpgo_flags = $(if $(filter $(hwpgo_debug_flags),$(1)),,-gline-tables-only) \
	-fdebug-info-for-profiling $(hwpgo_use)
hwpgo_CC_flags := $(call hwpgo_flags,$(CFLAGS))
hwpgo_CXX_flags := $(call hwpgo_flags,$(CXXFLAGS))
hwpgo_link_flags := -Wl,--build-id $(if $(filter -flto%,$(CFLAGS) $(CXXFLAGS)),$(hwpgo_use))

# A compiler is checked when its flags are first used, so that a C project may have any CXX.
hwpgo_is_clang = $(findstring __clang__,$(shell $(1) -dM -E -x c /dev/null))
hwpgo_flags_for = $(if $(or $(hwpgo_$(1)_is_clang),$(call hwpgo_is_clang,$($(1)))), \
	$(eval hwpgo_$(1)_is_clang := yes)$(hwpgo_$(1)_flags), \
	$(error $(1)=$($(1)) is not clang, and cannot use the profile; set CC=clang CXX=clang++))

hwpgo_outputs := $(HWPGO_BINARIES) $(HWPGO_OBJECTS)
$(hwpgo_outputs): private override CFLAGS += $(call hwpgo_flags_for,CC)
$(hwpgo_outputs): private override CXXFLAGS += $(call hwpgo_flags_for,CXX)
$(HWPGO_BINARIES): private override LDFLAGS += $(hwpgo_link_flags)
# Unlike other prerequisites, these stay out of $^.
$(hwpgo_outputs): private .EXTRA_PREREQS += $(hwpgo_in_use)

# Targets

.PHONY: hwpgo-record hwpgo-convert hwpgo-forget hwpgo-save hwpgo-compare

# The rebuild replaces the binaries, so the recording keeps copies. A failed run leaves the earlier
# recording.
hwpgo-record: $(HWPGO_BINARIES)
	$(if $(HWPGO_COMMAND),,$(error set HWPGO_COMMAND to the training run))
	@rm -rf $(HWPGO_DIR)/new
	@number=0; for binary in $(HWPGO_BINARIES); do \
		copy=$(HWPGO_DIR)/new/binaries/$$((number += 1)); \
		mkdir -p $$copy && cp "$$binary" $$copy || exit; \
	done
	$(HWPGO) record -o $(HWPGO_DIR)/new/perf.data $(HWPGO_RECORD_OPTIONS) \
		-- $(SHELL) -c $(call hwpgo_quote,$(HWPGO_COMMAND))
	@rm -rf $(hwpgo_recording) && mv $(HWPGO_DIR)/new $(hwpgo_recording)
	@echo 'hwpgo: run make again to use the recording'

hwpgo-convert: $(hwpgo_in_use)

$(hwpgo_latest): $(hwpgo_recording)/perf.data
	@set --; for binary in $(hwpgo_recording)/binaries/*/*; do \
		set -- "$$@" --binary "$$binary"; \
	done; \
	$(HWPGO) convert "$$@" -o $@ $(HWPGO_CONVERT_OPTIONS) $< || { \
		echo 'hwpgo: the conversion failed; to build without this recording, or to record' \
			'again, first run `make hwpgo-forget`' >&2; \
		exit 1; \
	}

# The compiler reads a copy, which is written only if it differs. It is empty while there is no
# profile, so that gaining or losing one recompiles too.
hwpgo_differs := $(shell cmp -s $(hwpgo_source) $(hwpgo_in_use) || echo hwpgo-compare)
$(hwpgo_in_use): $(if $(hwpgo_has_recording),$(hwpgo_latest)) $(hwpgo_differs)
	@mkdir -p $(@D)
	@cmp -s $(hwpgo_source) $@ || { cat $(hwpgo_source) >$@.new && mv $@.new $@; }

hwpgo-forget:
	rm -rf $(hwpgo_recording)

hwpgo-save: $(hwpgo_in_use)
	$(if $(HWPGO_PROFILE),,$(error set HWPGO_PROFILE to the file to write))
	$(if $(hwpgo_has_recording),,$(error there is no recording; run `make hwpgo-record`))
	cmp -s $< $(hwpgo_saved) || cp $< $(hwpgo_saved)
	rm -rf $(hwpgo_recording)

.DEFAULT_GOAL := $(hwpgo_default_goal)
