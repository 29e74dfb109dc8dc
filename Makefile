# Short names for CMake's commands. PRESET is release, debug, sanitize or ci: see CMakePresets.json.
PRESET ?= release
# The cores that this process may use, which on a cluster are fewer than the machine has.
JOBS ?= $(shell OMP_NUM_THREADS= nproc)
BUILD := $(if $(filter release,$(PRESET)),build,build-$(PRESET))
SOURCES = $(shell find include src tests -name '*.[ch]pp')

.PHONY: all test demo lint format clean

all: $(BUILD)/build.ninja
	cmake --build --preset $(PRESET) --parallel $(JOBS) --target ricci

test: $(BUILD)/build.ninja
	cmake --build --preset $(PRESET) --parallel $(JOBS)
	ctest --preset $(PRESET) --parallel $(JOBS)
	@# CTest sees whole suites, so it does not mention the tests that skipped themselves.
	@sed -n '/: Skipped$$/{n;h;}; /^\[  SKIPPED \] .* ms)$$/{G;s/ ([0-9]* ms)\n/: /p;}' \
	  $(BUILD)/Testing/Temporary/LastTest.log

demo: all
	$(BUILD)/bin/ricci demo

lint: $(BUILD)/build.ninja
	scripts/install-dependencies --lint
	cmake -P cmake/CheckIncludes.cmake
	shellcheck .ci/run scripts/*
	@clang-format --dry-run --Werror $(SOURCES)
	run-clang-tidy -quiet -j $(JOBS) -p $(BUILD) '$(CURDIR)/(src|tests)/'

format:
	scripts/install-dependencies --lint
	@clang-format -i $(SOURCES)

clean:
	rm -rf build build-debug build-sanitize build-ci

$(BUILD)/build.ninja:
	scripts/install-dependencies
	cmake --preset $(PRESET)
