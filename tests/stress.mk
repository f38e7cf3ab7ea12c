# Many recorded runs of a program that checks itself. Included by the top Makefile.

STRESS_RUNS ?= 1000

.PHONY: stress

stress: $(BUILD)/hwpgo
	$(TEST_ENVIRONMENT) HWPGO_STRESS_RUNS=$(STRESS_RUNS) $(PYTHON) -m pytest \
		tests/cli/test_record_behaviour.py::test_stress tests/cli/test_record_harmless.py \
		-k "stress or blocking or killing"
