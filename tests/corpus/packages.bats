#!/usr/bin/env bats
# Every row of testdata/packages.tsv, whole and broken, with --run as the judge of the prediction.

load helper

@test "the prediction fails nothing that works, and passes no import that a library breaks" {
	use_python_package
	: >"$BATS_TEST_TMPDIR/results"
	while IFS=$'\t' read -r name installer _; do
		for period in early late; do
			[[ $name != \#* && $name != name ]] || continue
			scratch
			"$ROOT/tests/corpus/try-package" "$name" "$installer" $period env </dev/null >>"$BATS_TEST_TMPDIR/results"
		done
	done <"$ROOT/testdata/packages.tsv"
	cut -f 1 "$BATS_TEST_TMPDIR/results" | sort | uniq -c | sed 's/^/# /' >&3
	is "$(grep ^wrong "$BATS_TEST_TMPDIR/results")" ""
	grep -q '^right.*Error' "$BATS_TEST_TMPDIR/results"
}
