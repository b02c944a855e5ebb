# The TrueSector client. Needs GNU make (gmake on FreeBSD).
#
#   make            build/truesector, the man page and the shell completions
#   make install    with PREFIX and DESTDIR
#   make static     build/static/truesector: one file, no libcurl, for rescue systems
#   make dist       dist/: static binaries with HTTPS for x86-64 and arm64; needs Debian
#   make check      unit tests under ASan and UBSan; TESTS=test_core selects some
#   make fuzz       each fuzzer for FUZZ_SECONDS; FUZZERS=fuzz_result selects some
#   make lint       clang-format and clang-tidy; LINT='src/cli/*.c' selects files
#   make freebsd    compiles and links for FreeBSD with zig
#
# V=1 shows the commands, and the output of tests that pass.

BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
ZIG ?= $(abspath ../.venv/bin/python) -m ziglang
CLANG ?= clang-22
CLANG_FORMAT ?= clang-format-22
CLANG_TIDY ?= clang-tidy-22
FUZZ_SECONDS ?= 5
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
SYSTEM := $(shell uname -s | tr A-Z a-z)
# curl, or none for a client that cannot reach the network.
HTTP := curl

PACKAGES := libsodium jansson $(if $(filter linux,$(SYSTEM)),blkid liburing) \
	$(if $(filter curl,$(HTTP)),libcurl)
PACKAGE_CFLAGS := $(shell $(PKG_CONFIG) --silence-errors --cflags $(PACKAGES))
PACKAGE_LIBS := $(shell $(PKG_CONFIG) --silence-errors --libs $(LINKAGE) $(PACKAGES)) -lm -pthread
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla
# Fused multiply-adds would let the client and the server round the same timings differently.
LANGUAGE := -std=gnu23 -ffp-contract=off -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I. -Isrc
SANITIZE := -O1 -g -Werror -fno-omit-frame-pointer -fsanitize=address,undefined \
	-fno-sanitize-recover=all

SOURCE_DIRECTORIES := core src/* src/*/*
ALL_SOURCES := $(wildcard $(SOURCE_DIRECTORIES:%=%/*.c))
EXCLUDED := src/generate/% $(foreach other,$(filter-out $(SYSTEM),linux freebsd),src/os/$(other)/% %_$(other).c) \
	$(foreach other,$(filter-out $(HTTP),curl none),%/http_$(other).c)
SOURCES := $(filter-out $(EXCLUDED),$(ALL_SOURCES))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
LIBRARY_OBJECTS := $(filter-out %/main.o,$(OBJECTS))
GENERATED := $(addprefix $(BUILD)/truesector.,1 bash zsh fish)
SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c))
TESTS ?= $(basename $(notdir $(wildcard tests/test_*.c)))
FUZZERS ?= $(basename $(notdir $(wildcard tests/fuzz_*.c)))
# Not ?=, because make has a LINT of its own.
LINT := $(SOURCE_DIRECTORIES:%=%/*.[ch]) tests/*.[ch] tests/support/*.[ch] ../tests/simdrive/*.c

.PHONY: FORCE all install uninstall static dist freebsd check fuzz lint format clean libraries tidy formatted
.DELETE_ON_ERROR:
.SECONDARY:
MAKEFLAGS += --no-print-directory
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS)) --output-sync=target

ifeq ($(V),1)
log := @:
else
.SILENT:
log := echo
PRINT_ON_FAILURE = >$<.log 2>&1 || { cat $<.log; exit 1; }
endif

all: $(BUILD)/truesector $(GENERATED)

libraries:
	@./check-compiler $(CC)
	@$(PKG_CONFIG) --exists $(PACKAGES) || { \
		echo 'The client needs pkg-config and the development files of:' $(PACKAGES); \
		echo '  Debian, Ubuntu: apt install pkg-config libsodium-dev libjansson-dev libblkid-dev liburing-dev libcurl4-openssl-dev'; \
		echo '  Fedora: dnf install pkgconf libsodium-devel jansson-devel libblkid-devel liburing-devel libcurl-devel'; \
		echo '  FreeBSD: pkg install pkgconf libsodium jansson curl'; \
		exit 1; } >&2

$(BUILD)/%.o: %.c Makefile | libraries
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(PACKAGE_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/truesector: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $(LINKAGE) -o $@ $^ $(PACKAGE_LIBS)
	$(log) built $@

$(BUILD)/generate: $(patsubst %.c,$(BUILD)/%.o,$(wildcard src/generate/*.c)) $(LIBRARY_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PACKAGE_LIBS)

$(BUILD)/truesector.1: truesector.1.in $(BUILD)/generate
	$(BUILD)/generate man <$< >$@

$(filter-out %.1,$(GENERATED)): $(BUILD)/truesector.%: $(BUILD)/generate
	$< $* >$@

# Each entry is SOURCE:MODE:PATH, with PATH relative to PREFIX.
INSTALLED := \
	$(BUILD)/truesector:755:bin/truesector \
	$(BUILD)/truesector.1:644:share/man/man1/truesector.1 \
	$(BUILD)/truesector.bash:644:share/bash-completion/completions/truesector \
	$(BUILD)/truesector.zsh:644:share/zsh/site-functions/_truesector \
	$(BUILD)/truesector.fish:644:share/fish/vendor_completions.d/truesector.fish
field = $(word $1,$(subst :, ,$2))
destination = "$(DESTDIR)$(PREFIX)/$(call field,3,$1)"
define install_file
	install -d "$$(dirname $(call destination,$1))"
	install -m $(call field,2,$1) $(call field,1,$1) $(call destination,$1)
	$(log) installed $(call destination,$1)

endef

install: all
	$(foreach file,$(INSTALLED),$(call install_file,$(file)))

uninstall:
	rm -f $(foreach file,$(INSTALLED),$(call destination,$(file)))

static:
	@$(MAKE) $(PARALLEL) BUILD=$(BUILD)/static HTTP=none LINKAGE=--static LDFLAGS='$(LDFLAGS) -s' \
		$(BUILD)/static/truesector

# Each binary is cross-compiled against Debian's static libraries for its architecture.
DEBIAN_ARCHITECTURE_x86_64 := amd64
DEBIAN_ARCHITECTURE_aarch64 := arm64
DIST_BINARIES := dist/truesector-linux-x86_64 dist/truesector-linux-aarch64
DIST_LIBS := -lcurl -lssl -lcrypto -lsodium -ljansson -lblkid -luring -lm
get_sysroot = $(abspath $(BUILD)/sysroot/$1)
get_cross_compiler = $(CLANG) --target=$1-linux-gnu --sysroot=$(call get_sysroot,$1) -fuse-ld=lld \
	-Wno-unused-command-line-argument

$(BUILD)/sysroot/%/usr/lib/libcurl.a: make-sysroot
	$(log) building the libraries for $*
	rm -rf $(call get_sysroot,$*)
	./make-sysroot $(DEBIAN_ARCHITECTURE_$*) $(call get_sysroot,$*) $(call get_cross_compiler,$*)

dist/truesector-linux-%: $(BUILD)/sysroot/%/usr/lib/libcurl.a FORCE
	@$(MAKE) BUILD=$(BUILD)/dist/$* CC='$(call get_cross_compiler,$*)' CFLAGS=-O2 PKG_CONFIG=true \
		PACKAGE_CFLAGS=-I=/usr/include/blkid PACKAGE_LIBS='$(DIST_LIBS)' \
		LDFLAGS='-static -s -Wl,--gc-sections' $(BUILD)/dist/$*/truesector
	install -D $(BUILD)/dist/$*/truesector $@

dist:
	@$(MAKE) $(PARALLEL) $(DIST_BINARIES)
	cd dist && sha256sum $(notdir $(DIST_BINARIES)) >SHA256SUMS

# FreeBSD's own headers and C library come with zig. The other three libraries are this
# machine's, which shows that every name resolves but gives no program to take to FreeBSD.
HOST_INCLUDES := $(abspath $(BUILD)/freebsd/include)
package_dir = $(shell $(PKG_CONFIG) --variable=$1 $2)
$(HOST_INCLUDES):
	mkdir -p $@
	ln -sf $(call package_dir,includedir,libsodium)/sodium* \
		$(call package_dir,includedir,jansson)/jansson*.h \
		$(call package_dir,includedir,libcurl)/curl $@

freebsd: $(HOST_INCLUDES)
	@$(MAKE) $(PARALLEL) BUILD=$(BUILD)/freebsd SYSTEM=freebsd CC='$(ZIG) cc -target x86_64-freebsd' \
		CFLAGS='-O2 -Werror' PACKAGE_CFLAGS='-isystem $(HOST_INCLUDES)' $(BUILD)/freebsd/truesector \
		PACKAGE_LIBS='$(call package_dir,libdir,libsodium)/libsodium.so \
			$(call package_dir,libdir,jansson)/libjansson.so \
			$(call package_dir,libdir,libcurl)/libcurl.so -lm -pthread'

$(BUILD)/libclient.a: $(LIBRARY_OBJECTS) $(SUPPORT)
	@rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/tests/test_%: $(BUILD)/tests/test_%.o $(BUILD)/libclient.a
	$(CC) $(CFLAGS) -o $@ $^ $(PACKAGE_LIBS) $(shell $(PKG_CONFIG) --libs cmocka)

$(BUILD)/tests/fuzz_%: $(BUILD)/tests/fuzz_%.o $(BUILD)/libclient.a
	$(CC) $(CFLAGS) -fsanitize=fuzzer -o $@ $^ $(PACKAGE_LIBS)

# The programs of the Python tests and benchmarks, such as $(BUILD)/tools/simdrive/virtual_run.
$(BUILD)/tools/simdrive/fuse_drive: TOOL_FLAGS = $(shell $(PKG_CONFIG) --cflags --libs fuse3)
$(BUILD)/tools/%: ../tests/%.c $(BUILD)/libclient.a
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(PACKAGE_CFLAGS) $(CFLAGS) -o $@ $^ -Wl,--as-needed \
		$(PACKAGE_LIBS) $(TOOL_FLAGS)

run-test_%: $(BUILD)/tests/test_%
	$< $(PRINT_ON_FAILURE)
	$(log) passed test_$*

# Seeds are read from tests/seeds/TOPIC; what the fuzzer finds stays in the build directory.
run-fuzz_%: $(BUILD)/tests/fuzz_%
	@mkdir -p $<.corpus
	$< -seed=1 -max_total_time=$(FUZZ_SECONDS) -verbosity=0 -print_final_stats=1 \
		-artifact_prefix=$<. $<.corpus $(wildcard tests/seeds/$*) $(PRINT_ON_FAILURE)
	$(log) passed fuzz_$*

check:
	@$(MAKE) $(PARALLEL) BUILD=$(BUILD)/check CFLAGS='$(SANITIZE)' $(TESTS:%=run-%)

fuzz:
	@$(MAKE) $(PARALLEL) BUILD=$(BUILD)/fuzz CC=$(CLANG) CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' \
		$(FUZZERS:%=run-%)

# A stamp for each file, so that only what changed is checked again.
TIDY = $(CLANG_TIDY) --quiet --config-file=.clang-tidy $< -- $(LANGUAGE) $(WARNINGS) $(TIDY_FLAGS) \
	-fno-caret-diagnostics && mkdir -p $(@D) && touch $@
TIDY_FLAGS = $(PACKAGE_CFLAGS)
TIDY_INPUTS := .clang-tidy $(wildcard $(SOURCE_DIRECTORIES:%=%/*.h) tests/support/*.h)
ZIG_LIBC = $(shell $(ZIG) env | sed -n 's/.*lib_dir = "\(.*\)".*/\1/p')/libc/include

FREEBSD_TIDY_FLAGS = --target=x86_64-freebsd14 -nostdlibinc -D__FreeBSD_version=1400500 \
	$(addprefix -isystem ,$(HOST_INCLUDES) $(ZIG_LIBC)/x86_64-freebsd-none $(ZIG_LIBC)/generic-freebsd)
$(BUILD)/%_freebsd.tidy: TIDY_FLAGS = $(FREEBSD_TIDY_FLAGS)
$(BUILD)/src/os/freebsd/%.tidy: TIDY_FLAGS = $(FREEBSD_TIDY_FLAGS)
$(BUILD)/%.tidy: %.c $(TIDY_INPUTS) | $(HOST_INCLUDES)
	$(TIDY)

$(BUILD)/simdrive/%.tidy: TIDY_FLAGS = $(PACKAGE_CFLAGS) $(shell $(PKG_CONFIG) --cflags fuse3)
$(BUILD)/simdrive/%.tidy: ../tests/simdrive/%.c $(TIDY_INPUTS)
	$(TIDY)

tidy: $(patsubst %.c,$(BUILD)/%.tidy,$(subst ../tests/,,$(filter %.c,$(wildcard $(LINT)))))

formatted:
	$(CLANG_FORMAT) --dry-run --Werror $(or $(wildcard $(LINT)),$(error LINT names no file))

lint:
	@$(MAKE) $(PARALLEL) --keep-going formatted tidy
	$(log) passed clang-format and clang-tidy

format:
	$(CLANG_FORMAT) -i $(wildcard $(LINT))

clean:
	rm -rf $(BUILD) dist

-include $(wildcard $(SOURCE_DIRECTORIES:%=$(BUILD)/%/*.d) $(BUILD)/tests/*.d $(BUILD)/tests/*/*.d)
