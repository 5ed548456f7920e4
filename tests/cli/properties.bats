#!/usr/bin/env bats
# Seeded properties of whole stacks, and what a failing read or allocation may do.

load helper

SITE=venv/lib/python3.12/site-packages

# pick WORD...: sets $picked. A subshell would not advance the seeded $RANDOM.
pick() {
	picked=${*:RANDOM % $# + 1:1}
}

make_random_stack() {
	local package name words
	RANDOM=$1
	rm -rf venv app.tar
	[[ -d build ]] || make_nvidia build/libnvJitLink.so.12 link_1 link_4
	pick link_1 link_4 link_4 && make_nvidia $SITE/jit/libnvJitLink.so.12 "$picked"
	record_wheel $SITE jit 1.0 jit
	for package in one two; do
		for _ in 1 2; do
			pick 11.8 12.0 12.4 12.9 13.0 && words="toolkit=$picked"
			pick raw lz4 lz4 zstd && words+=" $picked"
			for _ in 1 2 3; do
				pick "sm_75 sm_80 sm_90 compute_90" "sm_75 sm_80 sm_90 compute_90" "sm_75 compute_75" "sm_80 sm_90" sm_90a "compute_75"
				words+=" $picked |"
			done
			pick core.so extra.so libmain.so libq_cuda118.so libq_cuda124.so libcusparseLt.so.0 libcublas.so.12 && name=$picked
			pick "" "" "" "" "" "$(runpath @/../jit)" "$(runpath @/../jit)" "$(runpath @)"
			make_cuda "$SITE/$package/$name" "${words% |}" "${picked:+$(calls link_4)}" ${picked:+build/libnvJitLink.so.12 "$picked"}
		done
		record_wheel $SITE $package 1.0 $package
	done
	pick t4 a100 l4 h100 b200 rtx5090 && gpu=$picked
	pick 470 525 535 550 570 580 595 && target=$gpu@$picked
}

@test "a report that lacks any one fact answers the same when it is saved again" {
	needs python3
	gives 0 python3 "$ROOT/tests/cli/resaved-reports.py" "$BUILD/fatscan" "$ROOT/testdata/stored/1.3/report.json"
	((output > 300))
}

@test "every command and format, the library and a saved report agree on random stacks" {
	seen=
	for seed in {1..30}; do
		make_random_stack "$seed"
		echo "seed $seed, $target"
		status=0 && fatscan --json venv --on "$target" >report.json || status=$?
		expected=$status answer=$(jq -r '.summary.answers[0].answer' report.json) seen+=" $answer"
		is "$expected" "$([[ $answer == fails ]] && echo 1 || echo 0)"
		for input in venv report.json; do
			gives "$expected" fatscan $input --on "$target"
			is "${lines[0]%% *}" "${answer^^}"
		done
		gives "$expected" fatscan --format markdown venv --on "$target"
		[[ ${lines[0]} == "- **${answer^^}**"* ]]
		gives "$expected" fatscan --format html venv --on "$target"
		is "$(grep -oP -m 1 'class="tag \K\w+' <<<"$output")" "$answer"
		gives "$expected" fatscan --format tsv venv --on "$target"
		is "$(awk -F '\t' 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i } NR == 2 { print $at["stack_answer"] }' <<<"$output")" "$answer"
		gives "$expected" fatscan list -q venv --on "$target"
		diff <(echo "$answer $expected" && cat report.json) <(library-client "$target" venv)
		# A command has the whole paths of the machine that it is printed on.
		is "$(query '.summary | del(..|.fixes?)' report.json --on "$target")" "$(jq -c '.summary | del(..|.fixes?)' report.json)"
		gives "$expected" fatscan check -q venv --on "$target"
		gives 0 fatscan diff -q --strict venv report.json
		make_image app.tar venv
		in_image=$answer
		fatscan --json app.tar >image.json || (($? == 1))
		is "$(answers app.tar --on "$target") $(answers image.json --on "$target")" "$in_image $in_image"
		gives "$([[ $in_image == fails ]] && echo 1 || echo 0)" fatscan check -q app.tar --on "$target"
		# Whatever fails on every machine has lost all that a healthy stack serves.
		if [[ $(query '.summary.link_causes[0].answer' venv) == fails ]]; then
			make_cuda healthy/libok.so compute_50
			is "$(query '.lost_support, (.new_causes | length > 0)' diff healthy venv)" "true true"
		fi
	done
	[[ $seen == *loads* && $seen == *limited* && $seen == *fails* ]]
}

@test "a printed driver fix ends the failure that it was printed under" {
	tried=0
	for seed in {1..40}; do
		make_random_stack "$seed"
		while read -r driver path reason; do
			echo "seed $seed, $target: $reason in $path, driver $driver"
			is "$(query "[.summary.answers[0].causes[] | select(.link == null) | select(.paths | index(\"$path\")) |
				select(.reason == \"$reason\" or .answer == \"fails\" and .reason != \"no-image\")] | length" venv --on "$gpu@$driver")" 0
			tried=$((tried + 1))
		done < <(fatscan --json venv --on "$target" | jq -r '.summary.answers[0].causes[] | . as $cause | .fixes[] |
			select(.kind == "driver") | "\(.first_driver, .last_driver // "595") \($cause.paths[0]) \($cause.reason)"')
	done
	((tried > 20))
}

# survives KIND ARGUMENT...: with each call of that kind failing in turn, fatscan gives its full answer or exits 3.
survives() {
	local faulty=(env LD_PRELOAD="$BUILD/faults.so" FAULT_KIND="$1" FAULT_COUNT=count)
	# shellcheck disable=SC2016 # the inner shell expands it; bats' own traps would slow so long a loop
	bash -c '
		run() { "${@:2:4}" FAULT_NUMBER=$1 "${@:6}" -j 1 >output 2>errors; }
		run 0 "$@"; expected=$?; answer=$(<output); stopped=0
		((expected < 2)) || { cat errors; exit 1; }
		for ((number = $(<count); number; number--)); do
			run $number "$@"; status=$?
			if ((status == 3)); then stopped=$((stopped + 1)); continue; fi
			[[ $status == "$expected" && $(<output) == "$answer" ]] || { echo "call $number: status $status"; cat errors; exit 1; }
		done
		((stopped > 5))' bash "${faulty[@]}" "$BUILD/fatscan" "${@:2}"
}

make_inputs() {
	put "$GAP" $SITE/app/core.so
	zstd -qc "$NVCC/sm_90a-12.0.cubin" >data && make_library $SITE/app/libpick.so .rodata data
	record_wheel $SITE app 1.0 app nvidia-cuda-runtime-cu12
	make_wheel . demo 1.0 "$RECREATED/demo.dll"
	bsdtar -czf objects.tgz -C "$NVCC" default-12.0.o
}

@test "a read that fails gives the full answer or exit 3" {
	make_inputs
	make_conda demo.conda "$DEMO"
	survives read --json --kernels venv ./*.whl objects.tgz demo.conda "$NVCC/libgap-12.4.a" --machine "$MACHINES/fleet.csv"
}

@test "an allocation that fails gives the full answer or exit 3" {
	make_inputs
	survives allocation venv ./*.whl objects.tgz --on a100@535
}

@test "an allocation that fails does not alter JSON" {
	survives allocation --json "$NVCC/default-12.0.o" --on v100@470
}
