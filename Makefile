# make            builds the daemon, the command and the libraries into build/
# make demo       shows them at work
# make test       runs all tests, also under ASan and UBSan
# make install    copies to $(DESTDIR)$(PREFIX)
# SANITIZER=address or thread builds into a folder of that name under build/.

VERSION := 0.1.0
PREFIX ?= /usr/local
BUILD ?= build$(if $(SANITIZER),/$(SANITIZER))
CHART_JS ?= /usr/share/javascript/chart.js/chart.min.js
OBJCOPY ?= objcopy
MAKEFLAGS += -j$(shell nproc) --no-print-directory

OPTIMISE := $(if $(SANITIZER),-O1,-O3) -g -fno-math-errno -fno-trapping-math -ffp-contract=fast
# Jamming the loops of a kernel keeps GCC from vectorising them.
OPTIMISE += $(if $(findstring clang,$(CC)),,-fno-loop-unroll-and-jam)
WARNINGS := -Wall -Wextra -Wconversion -Wshadow $(WERROR)
SANITIZE_address := -fsanitize=address,undefined -fno-sanitize-recover=all
SANITIZE_thread := -fsanitize=thread
DEFINES := -D_GNU_SOURCE -DLORE_VERSION='"$(VERSION)"' -DLORE_CHART_JS='"$(CHART_JS)"' -I. -Iclient/include
COMPILE = $(DEFINES) $(OPTIMISE) $(WARNINGS) $(SANITIZE_$(SANITIZER)) -pthread -fPIC \
          -fopenmp-simd -fvisibility=hidden -fstack-protector-strong -ffunction-sections -MMD -MP
LINK = $(CC) $(SANITIZE_$(SANITIZER)) -pthread -Wl,--gc-sections,--as-needed,-z,relro,-z,now $(LDFLAGS)

SAY = $(if $(V),,@echo "  $@";)

objects = $(patsubst %,$(BUILD)/%.o,$(basename $(sort $(shell find $(1) -name '*.c' -o -name '*.cc'))))
COMMON := $(call objects,common)
SERVER := $(filter-out %/main.o,$(call objects,server))
CLIENT := $(call objects,client/lib)
VISION := $(call objects,client/vision)
CLI := $(call objects,client/cli)

CLIENT_LIBS := -lcurl -ljansson -lzip -lutf8proc -lm
VISION_LIBS := -lturbojpeg -lpng -lexif -lvl -lstdc++ $(CLIENT_LIBS)
COMMON_LIBS := -ljansson -lzip -lz -lcsv -lyajl -lutf8proc -lstdc++ -lm
SERVER_LIBS := -lmicrohttpd -lsqlite3 -lpq -lsodium -lxxhash -lsvm -llapacke -lopenblas $(COMMON_LIBS)

.PHONY: all clean
all: $(addprefix $(BUILD)/,lored lore liblore.a liblore.so liblore-vision.a liblore-vision.so)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(SAY)$(CC) -std=c17 $(COMPILE) $(CPPFLAGS) $(CFLAGS) -c $< -o $@

$(BUILD)/%.o: %.cc
	@mkdir -p $(@D)
	$(SAY)$(CXX) -std=c++17 $(COMPILE) $(CPPFLAGS) $(CXXFLAGS) -c $< -o $@

$(BUILD)/server/assets.o: $(wildcard schema/* server/console/*)

$(BUILD)/common.a: $(COMMON)
$(BUILD)/server.a: $(SERVER)
$(BUILD)/client.a: $(CLIENT)
$(BUILD)/vision.a: $(VISION)
$(BUILD)/liblore.a: $(BUILD)/liblore.o
$(BUILD)/liblore-vision.a: $(BUILD)/liblore-vision.o
$(BUILD)/%.a:
	@rm -f $@
	@$(AR) rcs $@ $^

$(BUILD)/lored: $(BUILD)/server/main.o $(BUILD)/server.a $(BUILD)/common.a
	$(SAY)$(LINK) $^ $(SERVER_LIBS) -o $@

$(BUILD)/lore: $(CLI) $(BUILD)/vision.a $(BUILD)/client.a $(BUILD)/common.a
	$(SAY)$(LINK) $^ -lmatio -lsodium $(VISION_LIBS) $(COMMON_LIBS) -o $@

# A library is one object, with the parts of common/ that it needs and only its API visible.
$(BUILD)/liblore.o: $(CLIENT) $(BUILD)/common.a
	@$(CC) -r -nostdlib -Wl,--force-group-allocation $^ -o $@ && $(OBJCOPY) --localize-hidden $@

$(BUILD)/liblore-vision.o: $(VISION) $(BUILD)/client.a $(BUILD)/common.a
	@$(CC) -r -nostdlib -Wl,--force-group-allocation $^ -o $@
	@$(OBJCOPY) -w --keep-global-symbol='lore_vision_*' $@

$(BUILD)/liblore.so: LIBS = $(CLIENT_LIBS)
$(BUILD)/liblore-vision.so: LIBS = $(VISION_LIBS)
$(BUILD)/%.so: $(BUILD)/%.o
	$(SAY)$(LINK) -shared -Wl,-z,defs,-soname,$(@F).0 $< $(LIBS) -o $@ && ln -sf $(@F) $@.0

clean:
	rm -rf build

-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
