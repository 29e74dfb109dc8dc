# Short names for CMake's commands. PRESET is release, debug, sanitize or ci: see CMakePresets.json.
PRESET ?= release
# The cores that this process may use, which on a cluster are fewer than the machine has.
JOBS ?= $(shell OMP_NUM_THREADS= nproc)
BUILD := $(if $(filter release,$(PRESET)),build,build-$(PRESET))
SOURCES = $(shell find include src tests lessons benchmarks -name '*.[ch]pp' -o -name '*.[ch]')
# Debian has neither nanobind nor ruff, so Python's tools come from PyPI. WITH_PYTHON=OFF tests without them.
WITH_PYTHON ?= ON
TOOLS := build-tools/bin
FUZZERS ?= language mesh npy
FUZZ_SECONDS ?= 600

.PHONY: all python test demo picture wheel test-wheel fuzz lint format clean configure-python

all: $(BUILD)/build.ninja
	cmake --build --preset $(PRESET) --parallel $(JOBS) --target ricci

python: configure-python
	cmake --build --preset $(PRESET) --parallel $(JOBS) --target ricci_python ricci

test: configure-python
	cmake --build --preset $(PRESET) --parallel $(JOBS)
	ctest --preset $(PRESET) --parallel $(JOBS)
	@# CTest sees whole suites, so it does not mention the tests that skipped themselves.
	@sed -n '/: Skipped$$/{n;h;}; /^\[  SKIPPED \] .* ms)$$/{G;s/ ([0-9]* ms)\n/: /p;}' \
	  $(BUILD)/Testing/Temporary/LastTest.log

demo: all
	$(BUILD)/bin/ricci demo
	@# The stream function of ideal flow round the cylinder, from its values on the boundary.
	$(BUILD)/bin/ricci solve demo --exact 'y - y / (x*x + y*y)' --out $(BUILD)/demo.vtu

# Redraws the README's picture.
picture: demo $(TOOLS)/ruff
	$(TOOLS)/python docs/draw_demo.py $(BUILD)/demo.vtu docs/demo.png

wheel: $(TOOLS)/ruff
	scripts/install-dependencies
	scripts/build-wheel

test-wheel: wheel
	scripts/test-python-install build-wheel/*.whl
	scripts/test-python-install 'git+file://$(CURDIR)'

# What a fuzzer finds is left in build-fuzz/, and so is its corpus, which the next run goes on from.
fuzz: $(TOOLS)/ruff
	scripts/install-dependencies
	scripts/install-dependencies --fuzz
	cmake --preset fuzz --log-level=WARNING
	cmake --build build-fuzz --parallel $(JOBS) --target mesh_seeds $(FUZZERS:%=fuzz_%)
	$(TOOLS)/python tests/fuzz/seeds.py build-fuzz/corpus
	build-fuzz/bin/mesh_seeds build-fuzz/corpus/mesh
	cd build-fuzz && for name in $(FUZZERS); do \
	  bin/fuzz_$$name corpus/$$name -max_total_time=$(FUZZ_SECONDS) -max_len=8192 -timeout=60 -malloc_limit_mb=64 \
	    -artifact_prefix=$$name- -print_final_stats=1 || exit; \
	done

lint: configure-python $(TOOLS)/ruff
	scripts/install-dependencies --lint
	cmake -P cmake/CheckIncludes.cmake
	shellcheck .ci/run scripts/* tests/package/use
	$(TOOLS)/ruff check
	$(TOOLS)/ruff format --check
	$(TOOLS)/mypy
	@clang-format --dry-run --Werror $(SOURCES)
	@# Some tests include the headers that `ricci build` writes.
	cmake --build --preset $(PRESET) --parallel $(JOBS) --target small awkward-names
	run-clang-tidy -quiet -j $(JOBS) -p $(BUILD) '$(CURDIR)/(src|tests)/.*\.c(pp)?$$'

format: $(TOOLS)/ruff
	scripts/install-dependencies --lint
	@clang-format -i $(SOURCES)
	$(TOOLS)/ruff format

clean:
	rm -rf build build-debug build-sanitize build-ci build-fuzz build-tools build-wheel

configure-python: $(BUILD)/build.ninja $(if $(filter ON,$(WITH_PYTHON)),$(TOOLS)/ruff)
	cmake --preset $(PRESET) --log-level=WARNING -DRICCI_PYTHON=$(WITH_PYTHON) '-DPython_EXECUTABLE=$(CURDIR)/$(TOOLS)/python'

$(TOOLS)/ruff: requirements-dev.txt
	scripts/install-dependencies --python
	python3 -m venv build-tools
	$(TOOLS)/pip install --quiet --no-compile --requirement $<
	touch $@

$(BUILD)/build.ninja:
	scripts/install-dependencies
	cmake --preset $(PRESET)
