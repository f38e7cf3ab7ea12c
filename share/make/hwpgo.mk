# Profile-guided builds with hwpgo and clang. Set these, then `include hwpgo.mk` last:
#
#   HWPGO_BINARIES         the executables and shared libraries to optimize
#   HWPGO_OBJECTS          their object files, unless they are compiled straight from sources
#   HWPGO_COMMAND          the training run
#   HWPGO_PROFILE          optional: a checked-in profile
#   HWPGO_LAYOUT           optional: bolt, propeller or symbol-order
#   HWPGO_RECORD_OPTIONS, HWPGO_CONVERT_OPTIONS, HWPGO_CHECK_OPTIONS, HWPGO_DIR, HWPGO    optional
#   HWPGO_LAYOUT_RECORD_OPTIONS, HWPGO_BOLT, HWPGO_BOLT_OPTIONS                           optional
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
#   hwpgo-layout    builds the binaries, records HWPGO_COMMAND again, and lays their code out

HWPGO ?= hwpgo
HWPGO_DIR ?= .hwpgo
HWPGO_LAYOUT_RECORD_OPTIONS ?= $(HWPGO_RECORD_OPTIONS)
HWPGO_BOLT_OPTIONS ?= -reorder-blocks=ext-tsp -reorder-functions=cdsort -split-functions \
	-split-all-cold -update-debug-sections

$(if $(HWPGO_BINARIES),,$(error set HWPGO_BINARIES before including hwpgo.mk))
$(if $(word 2,$(HWPGO_DIR)),$(error HWPGO_DIR has a space; give a relative path without one))
$(if $(filter-out bolt propeller symbol-order,$(HWPGO_LAYOUT))$(word 2,$(HWPGO_LAYOUT)),$(error \
	HWPGO_LAYOUT is "$(HWPGO_LAYOUT)"; choose bolt, propeller or symbol-order))

hwpgo_default_goal := $(.DEFAULT_GOAL)
hwpgo_quote = '$(subst ','\'',$(1))'
hwpgo_outputs := $(HWPGO_BINARIES) $(HWPGO_OBJECTS)
hwpgo_recording := $(HWPGO_DIR)/recording
hwpgo_latest := $(HWPGO_DIR)/latest.prof
hwpgo_in_use := $(HWPGO_DIR)/in-use.prof
hwpgo_saved := $(call hwpgo_quote,$(HWPGO_PROFILE))
hwpgo_has_recording := $(wildcard $(hwpgo_recording)/perf.data)
hwpgo_method := $(strip $(HWPGO_LAYOUT))
hwpgo_layout := $(HWPGO_DIR)/layout
# It exists while some output may have a layout.
hwpgo_laid_out := $(HWPGO_DIR)/laid-out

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
.PHONY: hwpgo-layout

hwpgo-forget:
	rm -rf $(hwpgo_recording)

ifdef hwpgo_obstacle

hwpgo-record hwpgo-convert hwpgo-check hwpgo-save hwpgo-layout:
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

# The flags for layout

# A layout fits only the build that was recorded. So only the build that hwpgo-layout starts is given
# it, in the folder `hwpgo_applied`, and whatever is rebuilt later goes without.
hwpgo_driver := $(if $(call hwpgo_is_clang,CC),$(CC) $(CFLAGS),$(CXX) $(CXXFLAGS))
hwpgo_choose_lld := $(if $(filter -fuse-ld=% --ld-path=%, \
	$(hwpgo_driver) $(CXX) $(CXXFLAGS) $(LDFLAGS) $(LDLIBS)),,-fuse-ld=lld)
hwpgo_probe_linker = $(shell $(hwpgo_driver) $(filter -fuse-ld=% --ld-path=%,$(CXX) $(CXXFLAGS) \
	$(LDFLAGS) $(LDLIBS)) $(hwpgo_choose_lld) $(1) -w -Wl,--version 2>/dev/null)

ifeq ($(hwpgo_method),bolt)
hwpgo_layout_link_flags := -Wl,--emit-relocs
else ifeq ($(hwpgo_method),symbol-order)
hwpgo_linker := $(firstword $(filter LLD gold,$(hwpgo_probe_linker)))
hwpgo_layout_flags := -ffunction-sections
hwpgo_layout_link_flags := -ffunction-sections $(hwpgo_choose_lld)
hwpgo_layout_obstacle := $(if $(hwpgo_linker),,symbol-order needs the linker lld or gold; install \
	lld, or choose one of them with -fuse-ld in LDFLAGS)
else ifeq ($(hwpgo_method),propeller)
hwpgo_layout_flags := -ffunction-sections -fbasic-block-address-map
hwpgo_layout_link_flags := $(hwpgo_choose_lld) -Wl,--lto-basic-block-address-map
hwpgo_linker := $(filter LLD,$(call hwpgo_probe_linker,$(hwpgo_layout_flags) $(hwpgo_layout_link_flags)))
hwpgo_layout_obstacle := $(if $(hwpgo_linker),,propeller needs clang and lld 19 or later; install \
	them, and choose no other linker)
else
hwpgo_layout_obstacle := set HWPGO_LAYOUT to bolt, propeller or symbol-order
endif
ifneq ($(hwpgo_layout_obstacle),)
hwpgo_layout_flags :=
hwpgo_layout_link_flags :=
endif

# An object inherits this from the binary that it is built for.
hwpgo_layout_name = $(subst /,+,$(1))
$(foreach binary,$(HWPGO_BINARIES),$(eval $(binary): hwpgo_owner := $(call hwpgo_layout_name,$(binary))))
hwpgo_layout_file = $(and $(hwpgo_applied),$(wildcard \
	$(hwpgo_folder)/layout/$(hwpgo_applied)/$(hwpgo_owner).$(1)))
hwpgo_use_clusters = $(addprefix -fbasic-block-sections=list=,$(call hwpgo_layout_file,propeller))
hwpgo_layout_flags_for = $(if $(hwpgo_$(1)_flags),$(strip $(hwpgo_layout_flags) $(hwpgo_use_clusters)))
hwpgo_use_order = $(if $(filter gold,$(hwpgo_linker)),-Wl$(hwpgo_comma)--section-ordering-file=$(1), \
	-Wl$(hwpgo_comma)--symbol-ordering-file=$(1)$(hwpgo_comma)--no-warn-symbol-ordering)
hwpgo_comma := ,
# ThinLTO's cache would give back code that was made without the clusters.
hwpgo_use_layout = $(foreach order,$(call hwpgo_layout_file,symbol-order), \
	$(call hwpgo_use_order,$(order))) \
	$(addprefix -Wl$(hwpgo_comma)--thinlto-cache-dir=$(hwpgo_comma)--lto-basic-block-sections=, \
	$(call hwpgo_layout_file,propeller))

hwpgo_layout_notice := $(and $(hwpgo_method),$(wildcard $(hwpgo_laid_out)),$(if \
	$(hwpgo_is_nested)$(filter hwpgo-record hwpgo-layout,$(MAKECMDGOALS)),,yes))
hwpgo_tell_of_lost_layout = $(and $(hwpgo_layout_notice),$(eval hwpgo_layout_notice :=)$(warning \
	hwpgo: $@ is linked without its layout; run `make hwpgo-layout`))

# The file stays when the setting goes, so that this too rebuilds everything.
ifneq ($(hwpgo_method)$(wildcard $(HWPGO_DIR)/layout-flags),)
$(hwpgo_outputs): private override CFLAGS += $(call hwpgo_layout_flags_for,CC)
$(hwpgo_outputs): private override CXXFLAGS += $(call hwpgo_layout_flags_for,CXX)
$(HWPGO_BINARIES): private override LDFLAGS += $(strip \
	$(hwpgo_layout_link_flags) $(hwpgo_use_layout) $(hwpgo_tell_of_lost_layout))
$(hwpgo_outputs): private .EXTRA_PREREQS += $(HWPGO_DIR)/layout-flags
$(HWPGO_BINARIES): private .EXTRA_PREREQS += $(HWPGO_DIR)/layout-link-flags
endif

# The fit of the profile

hwpgo_check := $(HWPGO) check $(addprefix --binary ,$(HWPGO_BINARIES)) $(HWPGO_CHECK_OPTIONS)
hwpgo_remedy := run `make hwpgo-record`$(if $(hwpgo_has_recording),, and then `make hwpgo-save`)
ifeq ($(HWPGO_COMMAND),)
hwpgo_remedy := record this build, and convert again
endif
ifeq ($(hwpgo_has_recording),)
hwpgo_remedy := $(hwpgo_remedy), or carry it over with `hwpgo rebase`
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

ifneq ($(and $(hwpgo_has_profile),$(if \
	$(hwpgo_is_nested)$(filter hwpgo-record hwpgo-check,$(MAKECMDGOALS)),,yes)),)
hwpgo_shell_flags := $(.SHELLFLAGS)
$(HWPGO_BINARIES): private .SHELLFLAGS = $(HWPGO_DIR)/after-link.sh $(SHELL) $(hwpgo_shell_flags)
$(HWPGO_BINARIES): | $(HWPGO_DIR)/after-link.sh
endif

# Files that hold a variable's text, and are written when it changes

hwpgo_text.line-tables.cfg := -gline-tables-only
hwpgo_text.after-link.sh = $(hwpgo_after_link)
hwpgo_text.convert-options = options: $(HWPGO_CONVERT_OPTIONS)
hwpgo_text.layout-flags = flags: $(hwpgo_layout_flags)
hwpgo_text.layout-link-flags = flags: $(hwpgo_layout_link_flags)

define hwpgo_text_rule
ifneq ($$(strip $$(file <$(HWPGO_DIR)/$(1))),$$(strip $$(hwpgo_text.$(1))))
$(HWPGO_DIR)/$(1): hwpgo-compare
endif
$(HWPGO_DIR)/$(1): export hwpgo_text = $$(hwpgo_text.$(1))
$(HWPGO_DIR)/$(1):
	@mkdir -p $$(@D) && printf '%s\n' "$$$$hwpgo_text" >$$@
endef
$(foreach name,line-tables.cfg after-link.sh convert-options layout-flags layout-link-flags, \
	$(eval $(call hwpgo_text_rule,$(name))))

# Targets

# The arguments of a nested make that builds the binaries, and of one that builds again all that a
# layout changes.
hwpgo_build := -f $(firstword $(MAKEFILE_LIST)) --no-print-directory hwpgo_is_nested=yes \
	$(HWPGO_BINARIES)
hwpgo_rebuild := $(hwpgo_build) \
	-W $(HWPGO_DIR)/layout$(if $(filter propeller,$(hwpgo_method)),,-link)-flags

# The rebuild replaces the binaries, so the recording keeps copies, under paths that end like the
# recorded ones. A failed run leaves the earlier recording.
hwpgo-record: $(HWPGO_BINARIES)
	$(if $(HWPGO_COMMAND),,$(error set HWPGO_COMMAND to the training run))
	@grep -qE 'clang version|oneAPI' $(HWPGO_BINARIES) || { \
		echo 'hwpgo: the compiler of $(HWPGO_BINARIES) is not clang; remove the objects,' \
			'and set CC=clang CXX=clang++' >&2; \
		exit 1; \
	}
	$(if $(wildcard $(hwpgo_laid_out)),+@$(MAKE) $(hwpgo_rebuild))
	@rm -rf $(HWPGO_DIR)/new $(hwpgo_laid_out)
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

# Laying out

# The one that came with clang, or else any.
hwpgo_find_bolt = $(shell for name in $$($(hwpgo_driver) -print-prog-name=llvm-bolt 2>/dev/null) \
	$$(seq -f llvm-bolt-%g 40 -1 14); do command -v $$name && break; done)
HWPGO_BOLT ?= $(hwpgo_find_bolt)
hwpgo_bolt_version = $(and $(filter bolt,$(hwpgo_method)),$(or $(and $(HWPGO_BOLT),$(shell \
	$(HWPGO_BOLT) --version 2>/dev/null | sed -n 's/.*LLVM version \([0-9]*\).*/\1/p')),$(error \
	hwpgo: $(or $(HWPGO_BOLT),llvm-bolt) was not found or does not run; install BOLT, or set \
	HWPGO_BOLT to its path)))

hwpgo_layout_options.bolt = --bolt-version $(hwpgo_bolt_version)
hwpgo_layout_options.propeller = --symbol-order $(1).symbol-order
hwpgo_layout_options.symbol-order = $(if $(filter gold,$(hwpgo_linker)),--linker gold)

# A build may name binaries that the training run does not use.
define hwpgo_convert_layout
$(HWPGO) convert --binary $(1) --format $(hwpgo_method) -o $(2).$(hwpgo_method) \
	$(call hwpgo_layout_options.$(hwpgo_method),$(2)) $(hwpgo_layout)/perf.data || \
	echo 'hwpgo: warning: $(1) gets no layout' >&2

endef

# The result keeps the binary's time, or what depends on that would be linked again.
define hwpgo_run_bolt
[ ! -f $(2).bolt ] || { $(HWPGO_BOLT) $(1) --pa -p $(2).bolt $(HWPGO_BOLT_OPTIONS) -o $(2).new && \
	touch -r $(1) $(2).new && mv $(2).new "$$(realpath $(1))"; }

endef

hwpgo_for_each_binary = $(foreach binary,$(HWPGO_BINARIES),$(call \
	$(1),$(binary),$(hwpgo_layout)/$(call hwpgo_layout_name,$(binary))))

# Sources may have been edited during the training run.
hwpgo_require_recorded_build = cksum $(HWPGO_BINARIES) | cmp -s - $(hwpgo_layout)/recorded || { \
	echo 'hwpgo: the build has changed since it was recorded; run `make hwpgo-layout` again' >&2; \
	exit 1; }

# Each layout is reached by a name of its own, since compiler caches may go by the path alone.
hwpgo_layout_id = $$(cat $(hwpgo_layout)/perf.data 2>/dev/null | cksum | tr ' ' -)

hwpgo-layout: $(if $(hwpgo_layout_obstacle),,$(HWPGO_BINARIES)) | $(filter hwpgo-record,$(MAKECMDGOALS))
	$(if $(hwpgo_layout_obstacle),$(error hwpgo: $(hwpgo_layout_obstacle)))
	$(if $(HWPGO_COMMAND),,$(error set HWPGO_COMMAND to the training run))
	+@$(MAKE) $(if $(wildcard $(hwpgo_laid_out)),$(hwpgo_rebuild), \
		$(hwpgo_build) -W $(HWPGO_DIR)/layout-link-flags)
	@[ -s $(hwpgo_in_use) ] || \
		echo 'hwpgo: warning: this build has no profile; run `make hwpgo-record` first' >&2
	@rm -rf $(hwpgo_layout) $(hwpgo_laid_out) && mkdir $(hwpgo_layout)
	@cksum $(HWPGO_BINARIES) >$(hwpgo_layout)/recorded
	$(HWPGO) record -o $(hwpgo_layout)/perf.data $(HWPGO_LAYOUT_RECORD_OPTIONS) \
		-- $(SHELL) -c $(call hwpgo_quote,$(HWPGO_COMMAND))
	$(call hwpgo_for_each_binary,hwpgo_convert_layout)
	@ls $(hwpgo_layout)/*.$(hwpgo_method) >/dev/null 2>&1 || \
		{ echo 'hwpgo: the recording gives no layout' >&2; exit 1; }
	@report=$$($(hwpgo_check) --layout $(hwpgo_layout)/perf.data 2>&1) || printf '%s\n' "$$report" \
		'hwpgo: warning: the recording is a weak guide to layout; measure the result' >&2
	$(if $(filter propeller,$(hwpgo_method)),+@$(MAKE) -s $(hwpgo_build))
	$(if $(filter propeller,$(hwpgo_method)),@$(hwpgo_require_recorded_build))
	@ln -s . $(hwpgo_layout)/$(hwpgo_layout_id) && touch $(hwpgo_laid_out)
	$(if $(filter bolt,$(hwpgo_method)),$(call hwpgo_for_each_binary,hwpgo_run_bolt))
	$(if $(filter bolt,$(hwpgo_method)),,+@$(MAKE) $(hwpgo_rebuild) hwpgo_applied=$(hwpgo_layout_id))
	@echo 'hwpgo: laid out by $(hwpgo_method), until the next link'

endif

.DEFAULT_GOAL := $(hwpgo_default_goal)
