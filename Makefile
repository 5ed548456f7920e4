# `make` builds the tool and the library under build/. docs/architecture.md lists the other targets.

VERSION := $(shell sed -n 's/^.define FATSCAN_VERSION "\(.*\)"/\1/p' include/fatscan.h)
SONAME := libfatscan.so.1

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
ZSHDIR ?= $(DATADIR)/zsh/site-functions

# Not from the environment, where conda's compilers put a BUILD of their own.
BUILD := build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
# LZO, for enroot's images, is under the GPL. "make WITH_LZO=" leaves it out.
WITH_LZO ?= $(shell $(PKG_CONFIG) --exists lzo2 && echo yes)
PACKAGES := libelf liblz4 libzstd liblzma zlib libisal nettle jansson yaml-0.1 libarchive $(if $(WITH_LZO),lzo2)
LIBS ?= $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -liberty

OWN_CPPFLAGS := -Isrc -Iinclude -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DFATSCAN_RELEASE='"$(VERSION)"' \
	$(if $(WITH_LZO),-DHAVE_LZO) $(shell $(PKG_CONFIG) --cflags $(PACKAGES) 2>/dev/null)
OWN_CFLAGS := -std=gnu11 -pthread -fPIC -fvisibility=hidden -Wall -Wextra -Wshadow -Wmissing-prototypes \
	-Wno-missing-field-initializers $(WERROR)
COMPILE = $(CC) $(OWN_CPPFLAGS) $(CPPFLAGS) $(OWN_CFLAGS) $(CFLAGS)
LINK = $(CC) -pthread $(CFLAGS) $(LDFLAGS)

# A folder includes only those before it; scripts/check-layers holds the sources to that.
LIBRARY_LAYERS := base cuda model fatbin host input scan loader target predict stack words faults result audit store package fix report command api
TOOL_LAYERS := probe cli
objects_of = $(patsubst %.c,$(BUILD)/%.o,$(sort $(wildcard $(1:%=src/%/*.c))))
LIBRARY_OBJECTS := $(call objects_of,$(LIBRARY_LAYERS))
TOOL_OBJECTS := $(call objects_of,$(TOOL_LAYERS))

MANUAL := $(wildcard man/*.[1357])
COMPLETIONS := $(addprefix $(BUILD)/completions/fatscan.,bash zsh fish)

all: $(BUILD)/fatscan $(BUILD)/$(SONAME) $(COMPLETIONS)

$(BUILD)/%.o: %.c include/fatscan.h
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

$(BUILD)/src/package/built_in.o: $(wildcard data/*)

$(BUILD)/fatscan: $(TOOL_OBJECTS) $(LIBRARY_OBJECTS)
	$(LINK) -o $@ $^ $(LIBS) -ldl

$(BUILD)/$(SONAME): $(LIBRARY_OBJECTS) src/api/libfatscan.map
	$(LINK) -shared -Wl,-soname,$(SONAME) -Wl,--version-script,src/api/libfatscan.map -o $@ $(LIBRARY_OBJECTS) $(LIBS)
	ln -sf $(SONAME) $(BUILD)/libfatscan.so

$(BUILD)/completions/fatscan.%: $(BUILD)/fatscan scripts/make-completions
	@mkdir -p $(@D)
	scripts/make-completions $* $(BUILD)/fatscan >$@

INSTALLED_MANUAL := $(foreach page,$(notdir $(MANUAL)),$(MANDIR)/man$(subst .,,$(suffix $(page)))/$(page))
INSTALLED := $(BINDIR)/fatscan $(LIBDIR)/$(SONAME) $(LIBDIR)/libfatscan.so $(LIBDIR)/pkgconfig/fatscan.pc \
	$(INCLUDEDIR)/fatscan.h $(DATADIR)/bash-completion/completions/fatscan $(ZSHDIR)/_fatscan \
	$(DATADIR)/fish/vendor_completions.d/fatscan.fish $(INSTALLED_MANUAL)

install: all
	install -D -m 755 $(BUILD)/fatscan "$(DESTDIR)$(BINDIR)/fatscan"
	install -D -m 644 $(BUILD)/$(SONAME) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libfatscan.so"
	install -D -m 644 include/fatscan.h "$(DESTDIR)$(INCLUDEDIR)/fatscan.h"
	sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|; s|@VERSION@|$(VERSION)|' \
		packaging/fatscan.pc.in | install -D -m 644 /dev/stdin "$(DESTDIR)$(LIBDIR)/pkgconfig/fatscan.pc"
	install -D -m 644 $(BUILD)/completions/fatscan.bash "$(DESTDIR)$(DATADIR)/bash-completion/completions/fatscan"
	install -D -m 644 $(BUILD)/completions/fatscan.zsh "$(DESTDIR)$(ZSHDIR)/_fatscan"
	install -D -m 644 $(BUILD)/completions/fatscan.fish "$(DESTDIR)$(DATADIR)/fish/vendor_completions.d/fatscan.fish"
	for page in $(notdir $(MANUAL)); do \
		install -D -m 644 man/$$page "$(DESTDIR)$(MANDIR)/man$${page##*.}/$$page" || exit; \
	done

uninstall:
	rm -f $(INSTALLED:%="$(DESTDIR)%")

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=fatscan-$(VERSION)/ -o $(BUILD)/fatscan-$(VERSION).tar.gz HEAD

deb conda wheel: dist
	packaging/$@/build $(BUILD)/fatscan-$(VERSION).tar.gz $(BUILD)/$@

clean:
	rm -rf $(BUILD)

.PHONY: all install uninstall dist deb conda wheel clean
.DELETE_ON_ERROR:

-include tests/tests.mk $(LIBRARY_OBJECTS:.o=.d) $(TOOL_OBJECTS:.o=.d)
