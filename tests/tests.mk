# The tests, the fuzzer, the benchmark and the GPU kit.

SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
INTERNAL_OBJECTS := $(LIBRARY_OBJECTS) $(call objects_of,probe)
test_objects = $(patsubst %.c,$(BUILD)/%.o,$(sort $(wildcard $(1))))
UNIT_OBJECTS := $(call test_objects,tests/unit/*.c tests/writer/writer.c tests/fuzz/targets.c)
WRITER_OBJECTS := $(call test_objects,tests/writer/*.c)
KIT_OBJECTS := $(call test_objects,tests/gpu-kit/runner.c src/probe/libcuda.c)

$(BUILD)/unit-tests: $(UNIT_OBJECTS) $(INTERNAL_OBJECTS)
	$(LINK) -o $@ $^ $(LIBS) -lcmocka -ldl

$(BUILD)/write-fatbin: $(WRITER_OBJECTS) $(call objects_of,base cuda)
	$(LINK) -o $@ $^ $(LIBS)

$(BUILD)/fuzzer: $(call test_objects,tests/fuzz/*.c) $(INTERNAL_OBJECTS)
	$(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBS) -ldl

$(BUILD)/gpu-runner: $(KIT_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -ldl

$(BUILD)/stand-in/libcuda.so.1: tests/stand-in/libcuda.c
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE -std=gnu11 -O1 -Wall -Wextra $(WERROR) -shared -fPIC -o $@ $<

$(BUILD)/faults.so: tests/faults/preload.c
	$(CC) -D_GNU_SOURCE -std=gnu11 -O1 -Wall -Wextra $(WERROR) -shared -fPIC -o $@ $< -ldl

$(BUILD)/library-client: tests/client/main.c $(BUILD)/$(SONAME)
	$(CC) -Iinclude -Wall -Wextra $(WERROR) -o $@ $< -L$(BUILD) -lfatscan -Wl,-rpath,'$$ORIGIN'

test-programs: all $(addprefix $(BUILD)/,unit-tests write-fatbin gpu-runner stand-in/libcuda.so.1 faults.so library-client)

# $(call variant,NAME,SETTINGS,FILES) builds FILES in another way, under build/NAME.
variant = $(MAKE) BUILD=$(BUILD)/$(1) $(2) $(addprefix $(BUILD)/$(1)/,$(3))

check: test-programs
	+$(call variant,sanitized,CFLAGS='-O1 -g $(SANITIZERS)',unit-tests fatscan)
	+$(call variant,threads,CFLAGS='-O1 -g -fsanitize=thread',fatscan)
	scripts/run-tests $(BUILD)

check-corpus: all
	scripts/run-tests $(BUILD) tests/corpus

check-packages: all
	scripts/run-tests $(BUILD) tests/packages

bench: all $(BUILD)/write-fatbin $(BUILD)/stand-in/libcuda.so.1 $(BUILD)/library-client
	scripts/bench $(BUILD)/fatscan

FUZZ_SECONDS ?= 600
fuzzer: all $(BUILD)/write-fatbin
	+$(call variant,fuzz,CC=clang CFLAGS='-O1 -g -fsanitize=fuzzer-no-link $(SANITIZERS)',fuzzer)

fuzz: fuzzer
	scripts/fuzz $(FUZZ_SECONDS)

gpu-kit: all wheel
	tests/gpu-kit/build $(BUILD)/gpu-kit $(BUILD)/wheel/*.whl

lint:
	scripts/lint $(OWN_CPPFLAGS) -std=gnu11

.PHONY: test-programs check check-corpus check-packages bench fuzzer fuzz gpu-kit lint

-include $(UNIT_OBJECTS:.o=.d) $(WRITER_OBJECTS:.o=.d) $(KIT_OBJECTS:.o=.d)
