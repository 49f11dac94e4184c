# A thin layer over CMake. Each target first installs what it lacks of packages.txt.
#
#   make            build an optimised build/perfwick, and the libraries
#   make demo       profile the bundled example
#   make test       build and run the tests
#   make fuzz       run the parsers under libFuzzer
#   make bench      time perfwick beside perf, and check that they agree
#   make install    install below DESTDIR and PREFIX
#   make uninstall  remove what the latest `make install` put there
#   make package    make a Debian package in build-package
#   make clean      remove the build folder

BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
# Such as -DWICK_SANITIZE=ON. The build folder remembers them.
CMAKE_FLAGS ?=

# The benchmark's settings, which `python3 -m bench --help` explains. For example:
#   make bench PERF="perf /path/to/another/perf" CASES="script agree" SCALE=0.05 RUNS=1
#   make bench RECORDINGS=folder
bench_flags = $(addprefix --perf=,$(PERF)) $(addprefix --case=,$(CASES)) $(addprefix --scale=,$(SCALE)) \
	$(addprefix --runs=,$(RUNS)) $(addprefix --recordings=,$(RECORDINGS))

# How long `make fuzz` runs each target, and which; tools/fuzz explains. For example:
#   make fuzz SECONDS=600 TARGETS="recording cfi"
SECONDS := brief
FUZZ_BUILD ?= $(BUILD)-fuzz

# Which tests `make test` runs, by parts of their names, such as TESTS="unit/ test_profile". Empty for all.
TESTS ?=

PACKAGE_BUILD ?= $(BUILD)-package

need = tools/install-packages
configure = cmake -S . -B "$(BUILD)" --log-level=WARNING $(CMAKE_FLAGS)
# CMake's own makefiles must not inherit our flags and variables.
compile = MAKEFLAGS=--no-print-directory cmake --build "$(BUILD)" --parallel $(JOBS)
quick_build = -DCMAKE_BUILD_TYPE=Quick -DCMAKE_C_FLAGS_QUICK='-O1 -g1'
demo_dir = $(BUILD)/demo

.PHONY: all demo test fuzz bench install uninstall package clean help
.NOTPARALLEL:
.SILENT:

all:
	$(need) build
	$(configure)
	$(compile) --target products

demo: all
	$(need) demo
	$(compile) --target access_log
	mkdir -p "$(demo_dir)"
	"$(BUILD)/perfwick" profile -o "$(demo_dir)/perf.data" -- "$(BUILD)/examples/access_log"
	echo
	echo "That was examples/access_log.c, built with -O2 and without frame pointers."
	echo "  Open the flame graph:  file://$$(realpath "$(demo_dir)/perf.html")"
	echo "  Read the call graph:   $(BUILD)/perfwick report -i $(demo_dir)/perf.data"

test:
	$(need) build test
	$(configure) -DWICK_TESTS=ON
	$(compile)
	python3 tests/run.py "$(BUILD)" $(TESTS)

fuzz: override BUILD := $(FUZZ_BUILD)
fuzz:
	$(need) build test fuzz
	$(configure) -DWICK_TESTS=ON -DWICK_LIBFUZZER=ON -DCMAKE_C_COMPILER=clang $(quick_build)
	$(compile) --target fuzzers
	tools/fuzz "$(BUILD)" $(SECONDS) $(TARGETS)

bench: all
	$(need) bench
	python3 -m bench --build="$(BUILD)" $(bench_flags)

install: all
	$(compile) --target manual
	DESTDIR="$(DESTDIR)" cmake --install "$(BUILD)" --prefix "$(PREFIX)" >/dev/null
	# The loader finds the libraries in these prefixes through its cache.
	case "$$(id -u):$(DESTDIR):$(PREFIX)" in 0::/usr | 0::/usr/local) ldconfig ;; esac
	echo "Installed $(DESTDIR)$(PREFIX)/bin/perfwick. $(BUILD)/install_manifest.txt lists all the files."

uninstall:
	test -f "$(BUILD)/install_manifest.txt" || { echo "Nothing was installed from $(BUILD)." >&2 && exit 1; }
	while IFS= read -r file || [ -n "$$file" ]; do rm -f "$(DESTDIR)$$file" || exit; done <"$(BUILD)/install_manifest.txt"

help:
	sed -n '/^$$/q; s/^#   make/make/p' Makefile

# With Debian's folders, and its flags for hardening.
package: override BUILD := $(PACKAGE_BUILD)
package: export DEB_BUILD_MAINT_OPTIONS = hardening=+all
package:
	$(need) build package
	CFLAGS="$$(dpkg-buildflags --get CPPFLAGS) $$(dpkg-buildflags --get CFLAGS)" \
		LDFLAGS="$$(dpkg-buildflags --get LDFLAGS)" $(configure) -DCMAKE_INSTALL_PREFIX=/usr \
		-DWICK_ZSH_FOLDER=share/zsh/vendor-completions
	$(compile) --target products manual
	tools/make-package "$(BUILD)"

clean:
	if [ -e "$(BUILD)/CMakeCache.txt" ]; then rm -rf "$(BUILD)"; fi
