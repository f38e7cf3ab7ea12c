# Profile-guided builds with hwpgo and clang. Set these, then `include hwpgo.mk` last:
#
#   HWPGO_BINARIES         the executables and shared libraries to optimize
#   HWPGO_OBJECTS          their object files, unless they are compiled straight from sources
#   HWPGO_COMMAND          the training run
#   HWPGO_PROFILE          optional: a checked-in profile
#   HWPGO_RECORD_OPTIONS, HWPGO_CONVERT_OPTIONS, HWPGO_CHECK_OPTIONS, HWPGO_DIR, HWPGO    optional
#
# They are compiled with the profile of the last recording, or else with HWPGO_PROFILE, or else
# with none, and a warning follows the link if the profile no longer fits. The flags arrive through
# CFLAGS, CXXFLAGS and LDFLAGS. A build with another compiler is left alone. It adds these targets:
#
#   hwpgo-record    builds the binaries and records HWPGO_COMMAND
#   hwpgo-convert   turns the recording into a profile, as every build does first
#   hwpgo-check     builds the binaries, and fails if the profile is thin or does not fit them
#   hwpgo-forget    removes the recording
#   hwpgo-save      writes the recording's profile to HWPGO_PROFILE, and removes the recording

HWPGO ?= hwpgo
HWPGO_DIR ?= .hwpgo

$(if $(HWPGO_BINARIES),,$(error set HWPGO_BINARIES before including hwpgo.mk))
$(if $(word 2,$(HWPGO_DIR)),$(error HWPGO_DIR has a space; give a relative path without one))

hwpgo_default_goal := $(.DEFAULT_GOAL)
hwpgo_quote = '$(subst ','\'',$(1))'
hwpgo_outputs := $(HWPGO_BINARIES) $(HWPGO_OBJECTS)
hwpgo_recording := $(HWPGO_DIR)/recording
hwpgo_latest := $(HWPGO_DIR)/latest.prof
hwpgo_in_use := $(HWPGO_DIR)/in-use.prof
hwpgo_saved := $(call hwpgo_quote,$(HWPGO_PROFILE))
hwpgo_has_recording := $(wildcard $(hwpgo_recording)/perf.data)

ifneq ($(hwpgo_has_recording),)
hwpgo_source := $(hwpgo_latest)
else ifneq ($(shell test -f $(hwpgo_saved) && echo found),)
hwpgo_source := $(hwpgo_saved)
else
hwpgo_source := /dev/null
endif
hwpgo_has_profile := $(filter-out /dev/null,$(hwpgo_source))

hwpgo_probe = $(filter __clang__ Configuration,$(shell $(1) -v -dM -E -x $(2) /dev/null 2>&1 || :))
hwpgo_CC_traits := $(call hwpgo_probe,$(CC),c)
hwpgo_CXX_traits := $(call hwpgo_probe,$(CXX),c++)
hwpgo_is_clang = $(filter __clang__,$(hwpgo_$(1)_traits))

ifeq ($(filter extra-prereqs,$(.FEATURES)),)
hwpgo_obstacle := hwpgo.mk needs GNU make 4.3 or later
else ifeq ($(call hwpgo_is_clang,CC)$(call hwpgo_is_clang,CXX),)
hwpgo_obstacle := CC=$(CC) is not clang, nor is CXX=$(CXX); set CC=clang CXX=clang++
endif

.PHONY: hwpgo-record hwpgo-convert hwpgo-check hwpgo-forget hwpgo-save hwpgo-compare hwpgo-notice

hwpgo-forget:
	rm -rf $(hwpgo_recording)

ifdef hwpgo_obstacle

hwpgo-record hwpgo-convert hwpgo-check hwpgo-save:
	$(error $(hwpgo_obstacle))

$(HWPGO_BINARIES): | $(if $(hwpgo_has_profile),hwpgo-notice)
hwpgo-notice:
	$(warning hwpgo: the profile is not used: $(hwpgo_obstacle))

else

# Flags

# Flags can reach a compiler in another folder, so their paths are absolute unless that needs quotes.
hwpgo_folder := $(if $(shell case $(call hwpgo_quote,$(CURDIR)) in (*[!-+./@_[:alnum:]]*) ;; \
	(*) echo plain;; esac),$(abspath $(HWPGO_DIR)),$(HWPGO_DIR))
hwpgo_use := $(if $(hwpgo_has_profile),-fprofile-sample-use=$(hwpgo_folder)/in-use.prof)

# The last -g option wins, and the project's may stand anywhere. clang reads a configuration file
# before its whole command line, so from there -gline-tables-only is only a default. The exceptions:
# -g0 would override it, and it would override a -g in another configuration file.
hwpgo_levels := -g -g0 -g1 -g2 -g3 -ggdb% -gdwarf% -gfull -gused -glldb -gsce -gdbx -gmodules
hwpgo_drops_debug_info = $(filter -g0 -ggdb0,$(lastword $(filter $(hwpgo_levels),$(1))))
hwpgo_configures_debug_info = $(and $(filter Configuration --config%,$(hwpgo_$(1)_traits) $(2)), \
	$(findstring -debug-info-kind=,$(shell $($(1)) $(2) $(hwpgo_dry_run) -x $(3) /dev/null 2>&1)))
hwpgo_dry_run := -\#\#\# -c
hwpgo_line_tables = $(if $(call hwpgo_drops_debug_info,$(2)),-gline-tables-only,$(if \
	$(call hwpgo_configures_debug_info,$(1),$(2),$(3)),,--config $(hwpgo_folder)/line-tables.cfg))

hwpgo_flags = $(if $(call hwpgo_is_clang,$(1)),$(strip \
	$(call hwpgo_line_tables,$(1),$(2),$(3)) -fdebug-info-for-profiling $(hwpgo_use)))
hwpgo_CC_flags := $(call hwpgo_flags,CC,$(CFLAGS),c)
hwpgo_CXX_flags := $(call hwpgo_flags,CXX,$(CXXFLAGS),c++)
hwpgo_has_lto = $(and $(call hwpgo_is_clang,$(1)),$(filter -flto%,$($(1)) $(2)))
hwpgo_link_flags := -Wl,--build-id $(if \
	$(call hwpgo_has_lto,CC,$(CFLAGS))$(call hwpgo_has_lto,CXX,$(CXXFLAGS)),$(hwpgo_use))

# A C project may have any CXX, so a compiler is remarked on only when it has a source to compile.
hwpgo_CC_sources := %.c
hwpgo_CXX_sources := %.cc %.cpp %.cxx %.C
hwpgo_CC_notice := $(hwpgo_has_profile)
hwpgo_CXX_notice := $(hwpgo_has_profile)
hwpgo_flags_for = $(or $(hwpgo_$(1)_flags),$(and $(hwpgo_$(1)_notice), \
	$(filter $(hwpgo_$(1)_sources),$^),$(eval hwpgo_$(1)_notice :=)$(warning \
	hwpgo: $(1)=$($(1)) is not clang, and cannot use the profile; set CC=clang CXX=clang++)))

$(hwpgo_outputs): private override CFLAGS += $(call hwpgo_flags_for,CC)
$(hwpgo_outputs): private override CXXFLAGS += $(call hwpgo_flags_for,CXX)
$(HWPGO_BINARIES): private override LDFLAGS += $(hwpgo_link_flags)
# Unlike other prerequisites, these stay out of $^.
$(hwpgo_outputs): private .EXTRA_PREREQS += $(hwpgo_in_use) $(HWPGO_DIR)/line-tables.cfg

# The fit of the profile

hwpgo_check := $(HWPGO) check $(addprefix --binary ,$(HWPGO_BINARIES)) $(HWPGO_CHECK_OPTIONS)
hwpgo_remedy := run `make hwpgo-record`$(if $(hwpgo_has_recording),, and then `make hwpgo-save`)
ifeq ($(HWPGO_COMMAND),)
hwpgo_remedy := record this build, and convert again
endif
hwpgo_subject := $(if $(hwpgo_has_recording),the recording,$(HWPGO_PROFILE))
hwpgo_report := $(HWPGO_DIR)/fit.txt

# make cannot run a step after whatever goal it was given, so this script runs each line of the
# binaries' own recipes, and then looks whether one of them is new. The lock keeps it from reading
# a binary that another job is writing; that job looks afterwards. The report has make's process
# id, so that one run does not repeat a warning for each binary.
define hwpgo_after_link
set +e
exec 9>$(HWPGO_DIR)/link.lock
flock -s 9
"$$@" 9>&- || exit
flock -u 9
flock -n 9 || exit 0
is_new=
for binary in $(HWPGO_BINARIES); do
	[ -n "$$(find -L $$binary -newer $(hwpgo_in_use) 2>/dev/null)" ] || exit 0
	[ -z "$$(find -L $$binary -newer $(hwpgo_report) 2>&1)" ] || is_new=yes
done
[ -n "$$is_new" ] || exit 0
report=$$($(hwpgo_check) $(hwpgo_in_use) 2>&1)
earlier=$$(cat $(hwpgo_report) 2>/dev/null)
printf 'make %s\n%s\n' $$PPID "$$report" >$(hwpgo_report)
[ "$$earlier" != "$$(cat $(hwpgo_report))" ] || exit 0
case $$report in
*'PASS  stale'*) exit 0 ;;
*'FAIL  stale'*) verdict=$(call hwpgo_quote,is stale: it does not fit this build; $(hwpgo_remedy)) ;;
*) verdict='could not be compared with this build' ;;
esac
printf '%s\nhwpgo: warning: %s %s\n' "$$report" $(call hwpgo_quote,$(hwpgo_subject)) "$$verdict" >&2
endef

ifneq ($(and $(hwpgo_has_profile),$(if $(filter hwpgo-record hwpgo-check,$(MAKECMDGOALS)),,yes)),)
hwpgo_shell_flags := $(.SHELLFLAGS)
$(HWPGO_BINARIES): private .SHELLFLAGS = $(HWPGO_DIR)/after-link.sh $(SHELL) $(hwpgo_shell_flags)
$(HWPGO_BINARIES): | $(HWPGO_DIR)/after-link.sh
endif

# Files that hold a variable's text, and are written when it changes

hwpgo_text.line-tables.cfg := -gline-tables-only
hwpgo_text.after-link.sh = $(hwpgo_after_link)
hwpgo_text.convert-options = options: $(HWPGO_CONVERT_OPTIONS)

define hwpgo_text_rule
ifneq ($$(strip $$(file <$(HWPGO_DIR)/$(1))),$$(strip $$(hwpgo_text.$(1))))
$(HWPGO_DIR)/$(1): hwpgo-compare
endif
$(HWPGO_DIR)/$(1): export hwpgo_text = $$(hwpgo_text.$(1))
$(HWPGO_DIR)/$(1):
	@mkdir -p $$(@D) && printf '%s\n' "$$$$hwpgo_text" >$$@
endef
$(foreach name,line-tables.cfg after-link.sh convert-options,$(eval $(call hwpgo_text_rule,$(name))))

# Targets

# The rebuild replaces the binaries, so the recording keeps copies, under paths that end like the
# recorded ones. A failed run leaves the earlier recording.
hwpgo-record: $(HWPGO_BINARIES)
	$(if $(HWPGO_COMMAND),,$(error set HWPGO_COMMAND to the training run))
	@grep -qE 'clang version|oneAPI' $(HWPGO_BINARIES) || { \
		echo 'hwpgo: the compiler of $(HWPGO_BINARIES) is not clang; remove the objects,' \
			'and set CC=clang CXX=clang++' >&2; \
		exit 1; \
	}
	@rm -rf $(HWPGO_DIR)/new
	@for binary in $(HWPGO_BINARIES); do \
		copy=$(HWPGO_DIR)/new/perf.data.binaries/$$(realpath --relative-base=. "$$binary"); \
		mkdir -p "$${copy%/*}" && cp "$$binary" "$$copy" || exit; \
	done
	$(HWPGO) record -o $(HWPGO_DIR)/new/perf.data $(HWPGO_RECORD_OPTIONS) \
		-- $(SHELL) -c $(call hwpgo_quote,$(HWPGO_COMMAND))
	@rm -rf $(hwpgo_recording) && mv $(HWPGO_DIR)/new $(hwpgo_recording)
	@echo 'hwpgo: run make again to use the recording'

hwpgo-convert: $(hwpgo_in_use)

$(hwpgo_latest): $(hwpgo_recording)/perf.data $(HWPGO_DIR)/convert-options
	@find $(hwpgo_recording)/*binaries -type f -printf '--binary=%p\0' | sort -z | \
	xargs -0 $(HWPGO) convert -o $@ $(HWPGO_CONVERT_OPTIONS) $< || { \
		echo 'hwpgo: the conversion failed; to build without this recording, or to record' \
			'again, first run `make hwpgo-forget`' >&2; \
		exit 1; \
	}

# The compiler reads a copy, which is written only if it differs. It is empty while there is no
# profile, so that gaining or losing one recompiles too.
hwpgo_is_missing := $(if $(hwpgo_has_profile)$(HWPGO_COMMAND),,$(HWPGO_PROFILE))
hwpgo_differs := $(shell cmp -s $(hwpgo_source) $(hwpgo_in_use) || echo yes)
$(hwpgo_in_use): $(if $(hwpgo_has_recording),$(hwpgo_latest)) \
		$(if $(hwpgo_differs)$(hwpgo_is_missing),hwpgo-compare)
	$(if $(hwpgo_is_missing),$(error \
		$(HWPGO_PROFILE) does not exist; check the path, or set HWPGO_COMMAND to record))
	@mkdir -p $(@D)
	@cmp -s $(hwpgo_source) $@ || { cat $(hwpgo_source) >$@.new && mv $@.new $@; }

hwpgo-check: $(if $(hwpgo_has_profile),$(HWPGO_BINARIES))
	$(if $(hwpgo_has_profile),,$(error there is no profile to check; run `make hwpgo-record`))
	$(hwpgo_check) $(hwpgo_source) \
		$(if $(hwpgo_has_recording),$(hwpgo_has_recording) --search-path $(hwpgo_recording)/*binaries)

hwpgo-save: $(hwpgo_in_use)
	$(if $(HWPGO_PROFILE),,$(error set HWPGO_PROFILE to the file to write))
	$(if $(hwpgo_has_recording),,$(error there is no recording; run `make hwpgo-record`))
	cmp -s $< $(hwpgo_saved) || cp $< $(hwpgo_saved)
	rm -rf $(hwpgo_recording)

endif

.DEFAULT_GOAL := $(hwpgo_default_goal)
