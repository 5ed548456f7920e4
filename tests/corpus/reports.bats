#!/usr/bin/env bats
# Public reports, rebuilt with the real installers: every row of testdata/reports.tsv, and the fix that it is given.

load helper

@test "each report gets its answer, and each tried command works" {
	use_python_package
	: >"$BATS_TEST_TMPDIR/results"
	while IFS=$'\t' read -r id _; do
		[[ $id != \#* && $id != id ]] || continue
		scratch
		"$ROOT/tests/corpus/try-report" "$id" "$PWD/env" >log 2>&1 </dev/null || { cat log && echo "wrong $id" >>log; }
		tail -n 1 log >>"$BATS_TEST_TMPDIR/results"
	done <"$ROOT/testdata/reports.tsv"
	sed 's/^/# /' "$BATS_TEST_TMPDIR/results" >&3
	is "$(grep -cvE '^(right|missed) ' "$BATS_TEST_TMPDIR/results")" 0
	grep -q 'its fix works' "$BATS_TEST_TMPDIR/results"
}
