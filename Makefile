# Each target sets up what it needs in .venv and build/. CONTRIBUTING.md lists them.
PYTHON ?= python3
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
FUZZ_SECONDS ?= 600
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

SOURCES := pyproject.toml CMakeLists.txt \
  $(shell find cpp/bindings cpp/include cpp/src python -type f ! -name '*.pyc')
CPP := $(shell find benchmarks cpp examples -name '*.[ch]' -o -name '*.[ch]pp')

.PHONY: demo test test-python test-cpp test-asan test-tsan test-neon test-lowest fuzz lint \
  bench bench-all wheel

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# Installs a wheel of the checkout, with the extra of that name.
.venv/with-%: $(SOURCES) | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check '.[$*]'
	touch $@
.PRECIOUS: .venv/with-%

demo: .venv/with-cli
	$(BIN)/isogrove demo

test: test-cpp test-python

test-python: .venv/with-test
	$(BIN)/pytest --quiet --numprocesses=auto --maxprocesses=4 --dist=worksteal

# $(call core,FOLDER,CMAKE OPTIONS[,TARGET]) builds the C++ tests, with warnings as errors.
core = $(BIN)/cmake -S . -B build/$1 -G Ninja --log-level=WARNING -DISOGROVE_TESTS=ON \
  -DISOGROVE_WERROR=ON $2 && $(BIN)/cmake --build build/$1 -j $(JOBS) -t $(or $3,isogrove_tests)
clang_with = -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_BUILD_TYPE=None \
  -DCMAKE_CXX_FLAGS='-O1 -gline-tables-only -fno-sanitize-recover=all $1'
ASAN := -fsanitize=address,undefined,float-cast-overflow
TSAN := -fsanitize=thread -DISOGROVE_KEEP_NEW

test-cpp: .venv/with-test
	$(call core,tests,)
	build/tests/cpp/tests/isogrove_tests

test-asan: .venv/with-test
	$(call core,asan,$(call clang_with,$(ASAN)))
	build/asan/cpp/tests/isogrove_tests

# Without OpenMP, whose runtime ThreadSanitizer cannot see into.
test-tsan: .venv/with-test
	$(call core,tsan,$(call clang_with,$(TSAN)) -DISOGROVE_OPENMP=OFF)
	build/tsan/cpp/tests/isogrove_tests concurrent

test-neon: .venv/with-test
	$(call core,neon,-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
	  -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DISOGROVE_OPENMP=OFF)
	qemu-aarch64 -L /usr/aarch64-linux-gnu build/neon/cpp/tests/isogrove_tests

fuzz: .venv/with-test
	$(call core,fuzz,$(call clang_with,$(ASAN) -fsanitize=fuzzer-no-link),fuzz_loader)
	mkdir -p build/fuzz/corpus
	cd build/fuzz && cpp/tests/fuzz_loader -max_total_time=$(FUZZ_SECONDS) -malloc_limit_mb=64 \
	  -timeout=20 corpus

test-lowest: .venv/with-dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python build/lowest
	$(BIN)/uv pip install --quiet --python build/lowest --resolution lowest-direct '.[test]'
	build/lowest/bin/pytest --quiet --numprocesses=auto --maxprocesses=4

lint: .venv/with-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(CPP)
	$(BIN)/cmake -S . -B build/lint -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER=clang++ \
	  -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DISOGROVE_PYTHON=ON -DISOGROVE_TESTS=ON \
	  -DPython_EXECUTABLE=$(BIN)/python -Dpybind11_DIR=$$($(BIN)/pybind11-config --cmakedir)
	grep -o '"file": "[^"]*' build/lint/compile_commands.json | cut -c10- | \
	  xargs -d '\n' -n 1 -P $(JOBS) $(BIN)/clang-tidy --quiet -p build/lint \
	  --extra-arg=-idirafter$$(clang++ -print-resource-dir)/include

bench: .venv/with-bench
	$(BIN)/python benchmarks/speed.py forest auto --results build/speed

bench-all: .venv/with-bench
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/accuracy.py
	$(BIN)/python benchmarks/publish.py

wheel: .venv/with-dev
	rm -rf dist wheelhouse build/clean
	$(BIN)/python -m build
	$(BIN)/auditwheel repair dist/*.whl
	$(PYTHON) -m venv build/clean
	build/clean/bin/pip install --quiet --disable-pip-version-check wheelhouse/*.whl
	build/clean/bin/python -I tests/smoke.py
