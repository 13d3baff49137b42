# Tests and benchmarks. docs/testing.md describes each target.

PYTHON ?= /usr/bin/python3
programs = $(patsubst %.c,$(BUILD)/%,$(wildcard $(1)/*.c))
UNITS := $(call programs,tests/unit)
PROGRAMS := $(call programs,tests/programs)
EXAMPLES := $(patsubst client/examples/%.c,$(BUILD)/examples/%,$(wildcard client/examples/*.c))

.PHONY: test-programs test
test-programs: all $(BUILD)/buildings $(UNITS) $(PROGRAMS) $(EXAMPLES)

$(UNITS) $(PROGRAMS): %: %.o $(BUILD)/server.a $(CLI_PARTS)
	$(SAY)$(LINK) $^ -lcmocka $(SERVER_LIBS) $(CLI_LIBS) -o $@

$(EXAMPLES): $(BUILD)/examples/%: $(BUILD)/client/examples/%.o $(BUILD)/liblore-vision.a $(BUILD)/liblore.a
	@mkdir -p $(@D)
	$(SAY)$(LINK) $^ $(VISION_LIBS) -o $@

$(BUILD)/fuzz: $(BUILD)/tests/fuzz/parsers.o $(BUILD)/server.a $(CLI_PARTS)
	$(SAY)$(LINK) -fsanitize=fuzzer $^ $(SERVER_LIBS) $(CLI_LIBS) -o $@
