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

# shellcheck source=tests/cli/makers.bash
source "$ROOT/tests/cli/makers.bash"

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	PATH=$BUILD/sanitized:$BUILD:$PATH
	# The stand-in hides any real driver. A sanitizer's own status must not pass for a finding's.
	export LD_LIBRARY_PATH=$BUILD/stand-in STAND_IN_INIT=100 ASAN_OPTIONS=exitcode=99:handle_segv=0 UBSAN_OPTIONS=exitcode=99
	export FATSCAN_MACHINE_ROOT=$BATS_TEST_TMPDIR/machine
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
	[[ $(tr -s ' \n' ' ' <<<"$output") != *"$1"* && $output != *"$1"* ]] || { echo "it says: $1" && false; }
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

# fits COLUMNS [LINES]: the last command's output does, but for a command that stands whole on its line, to be pasted.
fits() {
	is "$(awk -v most="$1" 'length > most && before !~ /^ *(Run|Try):$/; { before = $0 }' <<<"$output")" ""
	(($(wc -l <<<"$output") <= ${2:-9999}))
}

# plain PAGE: a manual page without its escapes.
plain() {
	sed -E "s/\\\\f[BIR]|\\\\&//g; s/\\\\-/-/g; s/\\\\\(aq/'/g; s/\\\\\(ti/~/g; s/\\\\e/\\\\/g" "$@"
}

# example PAGE PATTERN: the example block whose first line matches.
example() {
	plain "$ROOT/man/$1" | awk -v first="$2" '/^\.EE/ { on = 0 } start && $0 ~ first { on = 1; text = "" } on { text = text $0 "\n" }
		{ start = /^\.EX/ } END { printf "%s", text }'
}
