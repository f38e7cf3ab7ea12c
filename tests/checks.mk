# Linters, strict builds and sanitizers. Included by the top Makefile.

C_FILES := $(sort $(shell find $(wildcard examples) cmd include libconv tests testdata \
	-name '*.[ch]' -o -name '*.[ch]pp'))
SHELL_SCRIPTS := .ci/run $(wildcard scripts/* tests/support/*.sh share/*/*.sh share/*/*.bash)
TIDY_STAMPS := $(patsubst %,$(BUILD)/tidy/%.ok,$(filter %.c %.cpp,$(C_FILES)))
SANITIZERS = -fsanitize=address,undefined -fno-sanitize-recover=all

.PHONY: lint format check-format check-tidy check-scripts check-page check-gcc check-clang-22 \
	check-layers test-sanitized

lint: check-format check-layers check-scripts check-page check-gcc check-clang-22 check-tidy

format:
	clang-format-22 -i $(C_FILES)

check-format:
	clang-format-22 --dry-run --Werror $(C_FILES)

check-layers:
	$(PYTHON) tests/check_layers.py .

check-scripts:
	shellcheck $(SHELL_SCRIPTS)
	$(PYTHON) -m flake8 tests

# The scripts share one scope, so undefined names are left to tsc, which sees them together.
# Only Debian's own build of Node.js looks for Debian's modules unasked.
check-page:
	NODE_PATH=/usr/share/nodejs eslint --format unix cmd/report
	tsc --project cmd/report

# Only gcc's warnings depend on optimization.
check-gcc: STRICT_CFLAGS = -O2 -Werror
check-clang-22: STRICT_CFLAGS = -O0 -Werror
check-gcc check-clang-22: check-%:
	$(MAKE) BUILD=$(BUILD)/$* CC=$* CFLAGS='$(STRICT_CFLAGS)' all unit-tests test-tools

check-tidy: $(TIDY_STAMPS)

$(BUILD)/tidy/%.ok: % .clang-tidy $(filter %.h %.hpp,$(C_FILES))
	@mkdir -p $(@D)
	clang-tidy-22 --quiet $< -- $(CPPFLAGS) -Icmd -Itests/unit
	@touch $@

$(BUILD)/tidy/%/coroutine.cpp.ok: override CPPFLAGS += -std=c++20

test-sanitized:
	$(MAKE) BUILD=$(BUILD)/sanitized CC=clang-22 CFLAGS='-O1 -g $(SANITIZERS)' test
