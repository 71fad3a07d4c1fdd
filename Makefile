# Every target installs what it lacks: system packages with apt, and Python ones under build/.

PYTHON ?= python3
PREFIX ?= /usr/local
BUILD ?= build/release
CMAKE_FLAGS ?=
BENCH_FLAGS ?=

VENV := $(abspath build/venv)
PEERS := $(abspath build/peers)
KERAS := $(abspath build/keras)
LIBRARIES := $(abspath build/libraries)
WEED := $(abspath build/seaweedfs/bin/weed)
BUILD_TARGET := cmake --build $(BUILD) --target
MAVEN := mvn -B -ntp -f bindings/java/pom.xml -Dvivace.build=$(abspath $(BUILD)) -Drevision=$(file <VERSION)
SERVER_PACKAGES := scripts/install-packages $$(grep -oP 'PACKAGE \K[a-z][a-z0-9.+-]+' apps/server/CMakeLists.txt)
JAVA_BENCH := java -cp $(BUILD)/bench/java/classes:$$(cat $(BUILD)/bench/java/classpath)
DOTNET_FLAGS := -c Release -p:VivaceBuild=$(abspath $(BUILD))
export PYTHONPATH := $(abspath $(BUILD))/python
export VIVACE_BUILD := $(abspath $(BUILD))
export VIVACE_PROGRAM := $(abspath $(BUILD))/bin/vivace

.PHONY: help demo test test-all lint format bench bench-precision bench-libraries install python configure packages clean
.PHONY: server test-server bench-server configure-server
.PHONY: java jdk test-java bench-java dotnet test-dotnet test-spark bench-languages
.PHONY: fuzz test-sanitize test-threads configure-sanitize
.PHONY: test-keras test-targets dist test-dist
.NOTPARALLEL:

help:
	@echo 'make demo      run a small BiLSTM on a few sentences, and time it'
	@echo 'make test      build, and run the tests'
	@echo 'make test-all  the same, and tracing Keras code, the server, Java, .NET and Spark'
	@echo 'make fuzz      fuzz every parser; test-sanitize and test-threads run the tests under sanitizers'
	@echo 'make test-targets  run the kernel tests for AVX-512 and NEON, under emulation'
	@echo 'make java      build the jar; make dotnet builds the NuGet package'
	@echo 'make lint      check formatting, run the linters and the type checker'
	@echo 'make format    reformat the sources'
	@echo 'make bench     race the peers (BENCH_FLAGS=--help for options)'
	@echo 'make install   install the program, the library and its headers under PREFIX'
	@echo 'make dist      build the portable wheels, jar and NuGet package; make test-dist tries them'

DEMO := examples/language/language.h5 examples/language/sentences.txt --tokenizer bytes --lowercase

demo: configure
	$(BUILD_TARGET) vivace_cli
	$(BUILD)/bin/vivace run $(DEMO) --labels examples/language/labels.txt
	@echo
	$(BUILD)/bin/vivace bench $(DEMO)

test: configure
	$(BUILD_TARGET) all
	ctest --test-dir $(BUILD) --output-on-failure
	$(VENV)/bin/python -m pytest -q --ignore tests/spark -k 'not test_java and not test_dotnet'

test-targets: packages
	scripts/test-targets

test-keras: configure $(KERAS)/.ready
	$(BUILD_TARGET) _core vivace_cli
	$(KERAS)/bin/python -m pytest -q tests/keras
	KERAS_BACKEND=jax $(KERAS)/bin/python -m pytest -q tests/keras --ignore tests/keras/test_tensorflow_code.py

test-all: test test-keras test-server test-java test-dotnet test-spark

SANITIZED := build/sanitize
CLANG := -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++

configure-sanitize:
	@scripts/install-packages clang libclang-rt-dev llvm
	@$(MAKE) --no-print-directory configure-server BUILD=$(SANITIZED) CMAKE_FLAGS="$(CLANG) \
	  -DVIVACE_SANITIZE=address,undefined,fuzzer-no-link -DVIVACE_EXACT_MEMORY=ON"

fuzz: configure-sanitize
	cmake --build $(SANITIZED) --target fuzzer
	scripts/fuzz $(SANITIZED) $(FUZZ_FLAGS)

# A child hangs in AddressSanitizer's allocator if another thread was in it at the fork.
test-sanitize: configure-sanitize
	cmake --build $(SANITIZED)
	GTEST_FILTER='-*AChildNeverSees*:*AChildUses*' ctest --test-dir $(SANITIZED) --output-on-failure
	scripts/sanitized $(SANITIZED) $(VENV)/bin/python -m pytest -q -m 'not counts_memory' tests/python

test-threads: packages
	@scripts/install-packages clang libclang-rt-dev llvm
	cmake -S . -B build/threads -G Ninja --log-level=WARNING $(CLANG) -DVIVACE_SANITIZE=thread
	cmake --build build/threads --target base_test runtime_test
	TSAN_OPTIONS=die_after_fork=0 GTEST_FILTER='-*AllocatesNothing' \
	  ctest --test-dir build/threads --output-on-failure -R '^(base|runtime)$$'

lint: configure-server
	@scripts/install-packages clang-format clang-tidy git
	PATH="$(VENV)/bin:$$PATH" scripts/lint $(BUILD)

format: $(VENV)/.ready
	@scripts/install-packages clang-format git
	git ls-files '*.h' '*.c' '*.cc' | xargs clang-format -i
	$(VENV)/bin/ruff format

bench: python $(PEERS)/.ready
	@command -v espeak-ng >/dev/null || scripts/install-packages espeak-ng
	$(BUILD_TARGET) bench_native
	OPENBLAS_NUM_THREADS=1 $(PEERS)/bin/python bench/run.py \
	  --native $(BUILD)/bench/libbench_native.so $(BENCH_FLAGS)
	$(if $(BENCH_FLAGS),,$(MAKE) bench-precision bench-libraries)

bench-libraries: python $(LIBRARIES)/.ready
	$(LIBRARIES)/bin/python bench/libraries.py

bench-precision: python $(PEERS)/.ready
	@command -v espeak-ng >/dev/null || scripts/install-packages espeak-ng
	OPENBLAS_NUM_THREADS=1 $(PEERS)/bin/python bench/narrow.py $(BENCH_FLAGS)
	$(PEERS)/bin/python bench/quality.py $(filter --write-docs,$(BENCH_FLAGS))

install: java configure-server
	$(BUILD_TARGET) installed
	cmake --install $(BUILD) --prefix $(abspath $(PREFIX))
	install -D -m 644 $(BUILD)/java/vivace.jar $(DESTDIR)$(abspath $(PREFIX))/share/java/vivace.jar

dist: $(VENV)/.ready jdk
	$(VENV)/bin/pip install -q auditwheel build patchelf scikit-build-core wheel
	@$(SERVER_PACKAGES)
	PATH="$(VENV)/bin:$$PATH" scripts/dist

test-dist: dist
	@scripts/install-packages debootstrap git pkgconf
	$(MAKE) install PREFIX=build/prefix
	VIVACE_PREFIX=$(abspath build/prefix) $(VENV)/bin/python -m pytest -q tests/packages

python: configure
	$(BUILD_TARGET) _core

configure: $(VENV)/.ready
	@cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING -DVIVACE_PYTHON=ON -DVIVACE_BENCH=ON \
	  -DVIVACE_SERVER=OFF -DPython_EXECUTABLE=$(VENV)/bin/python $(CMAKE_FLAGS)

configure-server: configure
	@$(SERVER_PACKAGES)
	@cmake -B $(BUILD) --log-level=WARNING -DVIVACE_SERVER=ON

server: configure-server
	$(BUILD_TARGET) vivace-server

test-server: server $(WEED)
	@scripts/install-packages hostname openssl
	$(VENV)/bin/pip install -q boto3 grpcio protobuf
	VIVACE_SERVER=$(BUILD)/bin/vivace-server VIVACE_WEED=$(WEED) $(VENV)/bin/python -m pytest -q tests/server

bench-server: server $(PEERS)/.ready
	@scripts/install-packages wrk nghttp2-client
	$(PEERS)/bin/python bench/serving.py $(BUILD)/bin/vivace-server $(BENCH_FLAGS)

jdk:
	@command -v javac >/dev/null || scripts/install-packages default-jdk-headless
	@command -v mvn >/dev/null || scripts/install-packages maven

java: configure jdk
	@cmake -B $(BUILD) --log-level=WARNING -DVIVACE_JAVA=ON
	$(BUILD_TARGET) vivace_jni
	$(MAVEN) -q package -DskipTests

test-java: java
	$(MAVEN) test
	$(VENV)/bin/python -m pytest -q tests/docs -k test_java

bench-java: java $(PEERS)/.ready
	$(PEERS)/bin/python bench/java/make_logreg.py build/workloads/logreg
	mvn -B -q -f bench/java/pom.xml -Dvivace.build=$(abspath $(BUILD)) $(MAVEN_FLAGS) compile
	$(JAVA_BENCH) org.openjdk.jmh.Main $(or $(BENCH_FLAGS),-bm avgt -bm sample -prof gc)
	$(JAVA_BENCH) bench.Scaling map session

dotnet: configure
	$(BUILD_TARGET) vivace tensorflowlite_c
	scripts/dotnet pack bindings/dotnet/Vivace $(DOTNET_FLAGS)

test-dotnet: dotnet
	scripts/dotnet build examples/dotnet $(DOTNET_FLAGS)
	scripts/dotnet run --project bindings/dotnet/Vivace.Tests $(DOTNET_FLAGS) -- $(abspath tests/fixtures/api)
	$(VENV)/bin/python -m pytest -q tests/docs -k test_dotnet

bench-languages: python java dotnet
	$(CC) -O2 -Iinclude bench/languages/frames.c -o $(BUILD)/bench/frames \
	  -L$(BUILD) -lvivace -Wl,-rpath,$(abspath $(BUILD))
	scripts/dotnet build bench/languages $(DOTNET_FLAGS)
	$(VENV)/bin/python bench/languages/race.py $(BUILD) $(MODEL) $(BENCH_FLAGS)

test-spark: python java
	$(VENV)/bin/pip install -q pyspark pyarrow
	$(VENV)/bin/python -m pytest -q tests/spark

packages:
	@scripts/install-packages g++ cmake ninja-build ccache python3-dev python3-venv \
	  $$(grep -oE 'PACKAGE [a-z][a-z0-9.+-]+' cmake/dependencies.cmake | cut -d' ' -f2)

$(VENV)/.ready: requirements-dev.txt | packages
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install -q -r $<
	@touch $@

$(PEERS)/.ready: bench/requirements.txt | packages
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install -q -r $<
	@touch $@

$(KERAS)/.ready: tests/keras/requirements.txt | packages
	$(PYTHON) -m venv $(KERAS)
	$(KERAS)/bin/pip install -q -r $<
	@touch $@

$(LIBRARIES)/.ready: bench/libraries.txt | packages
	$(PYTHON) -m venv $(LIBRARIES)
	$(LIBRARIES)/bin/pip install -q -r $<
	@touch $@

# Without conda, the tests against a real S3 server are skipped.
$(WEED):
	-$$(command -v micromamba || echo conda) create -y -q -p $(abspath build/seaweedfs) -c conda-forge seaweedfs=4.18

clean:
	rm -rf build
