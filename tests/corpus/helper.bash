# The real packages of scripts/corpus.tsv, scanned by the plain build.
# shellcheck shell=bash disable=SC2034,SC2154 # bats sets and reads these variables

# shellcheck source=tests/cli/helper.bash
source "$BATS_TEST_DIRNAME/../cli/helper.bash"

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	PATH=$BUILD:$PATH
}

# tree NAME, package NAME: fetch it if need be, and print the path of the unpacked or the packed one.
tree() {
	echo "$("$ROOT/scripts/fetch-corpus" "$1")/$1/tree"
}

package() {
	find "$(dirname "$(tree "$1")")" -maxdepth 1 -type f -not -name '.*'
}

# library NAME PATTERN
library() {
	find "$(tree "$1")" -type f -name "$2"
}

# wheel NAME==VERSION [PYTHON [linux|arm|win]], environment NAME: fetch it if need be, and print its path.
wheel() {
	"$ROOT/scripts/fetch-wheel" "$@"
}

environment() {
	"$ROOT/scripts/fetch-environment" "$1"
}

# tree_of_tool NAME: install conda-forge's package of that name, and print its prefix.
tree_of_tool() {
	local prefix
	prefix=$("$ROOT/scripts/fetch-corpus" none)/tools/$1
	[[ -x $prefix/bin/$1 ]] || micromamba create -q -y -p "$prefix" --override-channels -c conda-forge "$1" >&2
	echo "$prefix"
}

CORPUS=${FATSCAN_CORPUS:-${XDG_CACHE_HOME:-$HOME/.cache}/fatscan-corpus}
export UV_CACHE_DIR=${UV_CACHE_DIR:-$CORPUS/uv-cache}

uv() {
	"$(tree_of_tool uv)/bin/uv" -q "$@"
}

# From here on, `fatscan` is the Python package's command.
use_python_package() {
	add_python_package "$BATS_TEST_TMPDIR/site"
	mkdir -p "$BATS_TEST_TMPDIR/bin"
	printf '#!/bin/sh\nexec /usr/bin/python3 -c "import sys; sys.path.append(\\"%s\\"); from fatscan._front import main; main()" "$@"\n' \
		"$BATS_TEST_TMPDIR/site" >"$BATS_TEST_TMPDIR/bin/fatscan"
	chmod +x "$BATS_TEST_TMPDIR/bin/fatscan"
	PATH=$BATS_TEST_TMPDIR/bin:$PATH
}

# scratch: an empty folder on the corpus's file system, where installers link files in place of copying them.
# The installers' caches go when the disk runs short.
scratch() {
	(($(df --output=avail -BG "$CORPUS" | tr -dc 0-9) > 22)) || { rm -rf "$UV_CACHE_DIR" && micromamba clean -afqy >/dev/null; }
	rm -rf "$CORPUS/scratch" && mkdir -p "$CORPUS/scratch" && cd "$CORPUS/scratch" || return
}
