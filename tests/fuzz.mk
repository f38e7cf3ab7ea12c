# Fuzzing, and replaying what it found. Included by the top Makefile.

FUZZ_NAMES := $(patsubst tests/fuzz/%.c,%,$(wildcard tests/fuzz/*.c))
FUZZ_TARGETS ?= $(FUZZ_NAMES)
FUZZ_SECONDS ?= 600
FUZZ_FLAGS ?= -timeout=10 -rss_limit_mb=2048 -malloc_limit_mb=1024 -max_len=65536
FUZZ_OBJECTS := $(call objects,$(wildcard tests/fuzz/*.c tests/fuzz/support/*.c))
FUZZ_SUPPORT := $(filter-out %/replay.c,$(wildcard tests/fuzz/support/*.c))
FUZZ_COMMON := $(call objects,$(FUZZ_SUPPORT)) $(BUILD)/libconv.a

.PHONY: fuzz replayers
.SECONDARY: $(FUZZ_OBJECTS) $(FUZZ_NAMES:%=$(BUILD)/fuzzer/%)

replayers: $(FUZZ_NAMES:%=$(BUILD)/replay/%)
test-e2e test-tools: replayers

$(BUILD)/replay/%: $(BUILD)/obj/tests/fuzz/%.o $(BUILD)/obj/tests/fuzz/support/replay.o $(FUZZ_COMMON)
	@mkdir -p $(@D)
	$(call brief,LD) $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBCONV_LIBS)

$(BUILD)/fuzzer/%: $(BUILD)/obj/tests/fuzz/%.o $(FUZZ_COMMON)
	@mkdir -p $(@D)
	$(call brief,LD) $(CC) $(CFLAGS) $(LDFLAGS) -fsanitize=fuzzer -o $@ $^ $(LIBCONV_LIBS)

# The corpus grows from run to run. An input that fails is left in found/.
fuzz-one-%: $(BUILD)/fuzzer/%
	mkdir -p $(BUILD)/corpus/$* $(BUILD)/found
	$(FUZZ_ENVIRONMENT) PYTHONPATH=tests $(PYTHON) -m fuzz $* $(BUILD)/corpus/$*
	$< $(FUZZ_FLAGS) -max_total_time=$(FUZZ_SECONDS) -print_final_stats=1 \
		-artifact_prefix=$(BUILD)/found/$*- $(BUILD)/corpus/$* $(wildcard testdata/fuzz/$*)

fuzz: $(TEST_TOOLS)
	$(MAKE) BUILD=$(BUILD)/fuzz CC=clang-22 FUZZ_ENVIRONMENT='$(TEST_ENVIRONMENT)' \
		CFLAGS='-O1 -g $(SANITIZERS) -fsanitize=fuzzer-no-link' $(FUZZ_TARGETS:%=fuzz-one-%)

-include $(FUZZ_OBJECTS:.o=.d)
