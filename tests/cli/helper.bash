# What every command-line test starts from: an empty folder of its own, the sanitized tool, and no driver.
# shellcheck shell=bash disable=SC2034,SC2154 # bats sets and reads these variables

bats_require_minimum_version 1.5.0

ROOT=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
BUILD=${BUILD:-$ROOT/build}
NVCC=$ROOT/testdata/nvcc
RECREATED=$ROOT/testdata/recreated
MACHINES=$ROOT/testdata/machines
DEMO=$NVCC/libdemo-12.4.so
GAP=$NVCC/libgap-12.4.so

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	PATH=$BUILD/sanitized:$BUILD:$PATH
	# The stand-in hides any real driver. A sanitizer's own status must not pass for a finding's.
	export LD_LIBRARY_PATH=$BUILD/stand-in STAND_IN_INIT=100 ASAN_OPTIONS=exitcode=99:handle_segv=0 UBSAN_OPTIONS=exitcode=99
	unset "${!CUDA_@}"
}

# gives STATUS COMMAND...: run it, keep both streams in $output, and demand that exit status.
gives() {
	run "${@:2}"
	printf '$ %s\n%s\n' "${*:2}" "${output:0:4000}"
	((status == $1)) || { echo "exit status $status, not $1" && false; }
}

# says TEXT...: the last command printed each TEXT, however its lines were wrapped or aligned.
says() {
	local text all
	all=$(tr -s ' \n' ' ' <<<"$output")
	for text; do
		[[ $all == *"$text"* ]] || { echo "it does not say: $text" && return 1; }
	done
}

never_says() {
	[[ $output != *"$1"* ]] || { echo "it says: $1" && false; }
}

# is ACTUAL EXPECTED
is() {
	[[ $1 == "$2" ]] || { printf 'got:      %s\nexpected: %s\n' "$1" "$2" && false; }
}

# query FILTER ARGUMENT...: what jq makes of fatscan's JSON, on one line. A run that gave no answer prints
# something that no test expects, and that equals no other run's.
query() {
	local json code=0
	json=$(fatscan "${@:2}" --json 2>/dev/null) || code=$?
	[[ $json && $code == [013] ]] && json=$(jq -rc "$1" <<<"$json") || json="no answer: status $code in $BASHPID"
	paste -sd ' ' <<<"$json"
}

# inventory PATH: what is in each file, whatever the way to it.
inventory() {
	fatscan --json "$1" | jq -c '.files[] | [(.path | sub(".*[!/]"; "")), .size, .runtime, .containers]' | sort
}

# put SOURCE PATH: a copy, in folders made for it.
put() {
	install -D -m 644 "$1" "$2"
}

# overwrite FILE OFFSET BYTES: BYTES as printf's %b reads them.
overwrite() {
	printf %b "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# make_wheel FOLDER NAME VERSION LIBRARY [METADATA-LINE...]
make_wheel() {
	local tree
	tree=$(mktemp -d -p "$BATS_TEST_TMPDIR")
	put "$4" "$tree/demo/libdemo.so"
	printf '%s\n' "Metadata-Version: 2.1" "Name: $2" "Version: $3" "${@:5}" | put /dev/stdin "$tree/$2-$3.dist-info/METADATA"
	echo "Tag: py3-none-linux_x86_64" >"$tree/$2-$3.dist-info/WHEEL"
	mkdir -p "$1"
	bsdtar -cf "$1/$2-$3-py3-none-linux_x86_64.whl" --format zip -C "$tree" demo "$2-$3.dist-info"
	rm -r "$tree"
}

# make_conda FILE LIBRARY [DEPENDENCY...]
make_conda() {
	local tree stem
	tree=$(mktemp -d -p "$BATS_TEST_TMPDIR") stem=$(basename "$1" .conda)
	put "$2" "$tree/lib/libdemo.so"
	jq -n '{name: "demo", version: "1.1", depends: $ARGS.positional}' --args "${@:3}" | put /dev/stdin "$tree/info/index.json"
	bsdtar --zstd -cf "$tree/pkg-$stem.tar.zst" -C "$tree" lib
	bsdtar --zstd -cf "$tree/info-$stem.tar.zst" -C "$tree" info
	mkdir -p "$(dirname "$1")"
	bsdtar -cf "$1" --format zip --options compression=store -C "$tree" "pkg-$stem.tar.zst" "info-$stem.tar.zst"
	rm -r "$tree"
}

# make_library FILE SECTION DATA: a shared library that keeps the file DATA in that section.
make_library() {
	printf '.section %s,"a"\n.incbin "%s"\n.section .note.GNU-stack,""\n' "$2" "$3" | cc -shared -o "$1" -x assembler -
}

# make_cuda FILE WORDS [C-SOURCE [CC-ARGUMENT...]]: a shared library that registers the containers of tests/writer's
# WORDS, or none if that is empty. Its SONAME is its name.
make_cuda() {
	local data
	data=$(mktemp -p "$BATS_TEST_TMPDIR")
	mkdir -p "$(dirname "$1")"
	[[ -z $2 ]] || "$BUILD/write-fatbin" "$2" >"$data"
	{
		[[ -z $2 ]] || printf '__asm__(".pushsection .nv_fatbin,\\"a\\"; .balign 8; .incbin \\"%s\\"; .popsection");\n' "$data"
		echo "${3:-}"
	} | cc -shared -fPIC -Wl,--no-as-needed -Wl,-soname,"$(basename "$1")" -o "$1" -x c - -x none "${@:4}"
	rm "$data"
}

# record_wheel SITE NAME VERSION FOLDER [REQUIREMENT...]: pip's record of having installed all of SITE/FOLDER.
record_wheel() {
	local info=$1/${2//-/_}-$3.dist-info requirement
	{
		printf '%s\n' "Metadata-Version: 2.1" "Name: $2" "Version: $3"
		for requirement in "${@:5}"; do echo "Requires-Dist: $requirement"; done
	} | put /dev/stdin "$info/METADATA"
	(cd "$1" && find "$4" ! -type d -printf '%p,,\n') >"$info/RECORD"
}

# answers ARGUMENT...: the answer for each target.
answers() {
	query '.summary.answers[].answer' "$@"
}

# reasons ARGUMENT...: why, for each target.
reasons() {
	query '.summary.answers[].causes[].reason' "$@"
}

# rules ARGUMENT...: the severity and rule of each of check's findings that is not waived, notes aside.
rules() {
	query '[.findings[] | select(.waived_by == null and .severity != "note") | "\(.severity):\(.rule)"] | sort[]' check "$@"
}

# needs PROGRAM...: the light set of packages leaves these out, and the run then lists the test as skipped.
needs() {
	local program
	for program; do command -v "$program" >/dev/null || skip "$program is not installed"; done
}

# fits COLUMNS [LINES]: the last command's output does.
fits() {
	is "$(awk -v most="$1" 'length > most' <<<"$output")" ""
	(($(wc -l <<<"$output") <= ${2:-9999}))
}
