#!/usr/bin/env bats
# What was written against a release, or stored with one, keeps working. testdata/stored has a folder for each.

load helper

STORED=$ROOT/testdata/stored

@test "a report, machine file and baseline of each release still open, whole" {
	for folder in "$STORED"/*; do
		fatscan --json --machine "$folder/machine.json" "$folder/report.json" >again.json || (($? == 1))
		jq -e --slurpfile old "$folder/machine.json" '.targets | contains($old[0].targets)' again.json
		facts='[.files[] | [.path, .runtime, (.containers[] | del(.loads, .kernels))]], .packages'
		jq -e --slurpfile old "$folder/report.json" "[$facts] | contains(\$old[0] | [$facts])" again.json
		is "$(query '.findings | length > 0 and all(.waived_by == "baseline")' check --arch 80 --baseline "$folder/baseline.json" "$GAP")" true
	done
}

@test "a report without links says so, and that alone is no exit 3" {
	gives 1 fatscan "$STORED/1.0/report.json" --on v100@470
	says "from an earlier fatscan"
	is "$(query .summary.links_known "$STORED/1.0/report.json")" false
}

@test "a script finds every key, column and exit status that each release gave it" {
	ln -s "$ROOT/testdata" .
	for script in "$STORED"/*/script; do
		bash "$script" | LC_ALL=C sort -u >now
		is "$(LC_ALL=C comm -23 "$script.out" now)" ""
		(($(wc -l <"$script.out") > 300))
	done
}

@test "a program that was built against each release's header gives the same output" {
	for source in "$STORED"/*/program.c; do
		folder=$(dirname "$source")
		cc -I"$folder" -o program "$folder/program.c" -L"$BUILD" -lfatscan
		(cd "$ROOT" && LD_LIBRARY_PATH=$BUILD "$OLDPWD/program" testdata/nvcc/lib{demo,gap}-12.4.so) | diff "$folder/program.out" -
	done
}

@test "a report of 1.1 keeps its links and its image, and names what it lacks" {
	report=$STORED/1.1/report.json
	causes='[.summary.stacks[].answers[] | [.answer, .causes[0].reason]]'
	is "$(query "$causes" "$report" --machine "$report")" "$(jq -c "$causes" "$report")"
	is "$(query '.summary | .links_known, (.skipped | index("library-out-of-reach") != null)' "$report")" "true true"
	gives 1 fatscan "$report" --on a100@535
	says "from an earlier fatscan" "symbol versions" __nvJitLinkComplete_12_4
}

@test "the settings of each release are still read whole" {
	for settings in "$STORED"/*/fatscan.yaml; do
		is "$(query '.settings' check --config "$settings" "$GAP")" "$settings"
		is "$(query '.arch_list.entries | length > 0' check --config "$settings" "$GAP")" true
	done
}

@test "a report of 1.2 or 1.3 is judged as it was" {
	causes='[.summary.stacks[].answers[] | [.answer, .causes[0].reason]]'
	for report in "$STORED"/1.{2,3}/report.json; do
		is "$(query "$causes" "$report" --machine "$report")" "$(jq -c "$causes" "$report")"
		gives 1 fatscan "$report" --on a100@550
		says "undefined symbol: __nvJitLinkComplete_12_4" cuda-compat
	done
}

@test "a machine file of 1.3 keeps its fault" {
	gives 1 fatscan machine "$STORED/1.3/machine.json"
	says nvidia_uvm
}

@test "the catalog of each release still gives its records, whole and compact" {
	for catalog in "$STORED"/*/catalog.jsonl; do
		is "$(query '[.sets[] | .releases[0].version, .answers[].answer] | join(" ")' versions demo_cu12 --catalog "$catalog" --on a100@550 --on v100@535)" \
			"1.1 loads fails 1.0 loads fails"
	done
}
