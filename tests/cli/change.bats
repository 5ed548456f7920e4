#!/usr/bin/env bats
# fatscan diff, size and archs.

load helper

# change OLD-WORDS NEW-WORDS FILTER
change() {
	write-fatbin "$1" >old.fatbin
	write-fatbin "$2" >new.fatbin
	query "$3" diff old.fatbin new.fatbin "${@:4}"
}

@test "diff tells losses, gains and demotions apart" {
	is "$(change "sm_70 sm_80" "sm_80 sm_90" '.lost_support, .whole.lost, .whole.gained')" 'true ["7.0","7.5"] ["9.0"]'
	is "$(change "sm_80 sm_90 compute_80" "sm_80 compute_80" '.lost_support, .whole.demoted')" 'false ["9.0"]'
	is "$(change "sm_80 sm_90 compute_80" "sm_80 compute_80" .lost_support --strict)" true
	is "$(change "sm_80" "sm_80 sm_90" .lost_support)" false
}

@test "a library that is gone is a loss, and no gain, unless another has taken its place" {
	make_cuda old/liba.so "sm_80 sm_90"
	make_cuda old/libb.so sm_80
	put old/liba.so new/liba.so
	gives 1 fatscan diff old new
	never_says Gained
	make_cuda new/libc.so sm_80
	gives 0 fatscan diff old new
	says "KEPT no support was lost in what remains, but 1 file with kernels gave way"
	gives 1 fatscan diff --strict old new
}

@test "diff counts a newer driver and a lost container as losses" {
	is "$(change "sm_80" "zstd sm_80" '.lost_support, .whole.floor_rose')" "true true"
	is "$(change "sm_75 compute_75@8.0" "sm_75 compute_75@8.8" '.lost_support, .whole.needs_newer_driver[0]')" "true 8.0"
	is "$(change "sm_80 sm_90 | sm_80 sm_90" "sm_80 sm_90 | sm_80" '.lost_support, .whole.partly_lost')" 'true ["9.0"]'
}

@test "diff pairs files across versions and Python tags, from a saved report too" {
	put "$DEMO" old/lib/python3.11/site-packages/demo/core.cpython-311-x86_64-linux-gnu.so
	put "$NVCC/libdemo-13.0.so" new/lib/python3.14/site-packages/demo/core.cpython-314-x86_64-linux-gnu.so
	fatscan --json old >old.json
	for old in old old.json; do
		is "$(query '.files[] | .old.serves.driver_floor, .new.serves.driver_floor' diff $old new)" "525 580"
	done
	gives 1 fatscan diff old new
	gives 0 fatscan diff old old.json
}

@test "diff does not pass a library rebuilt without CUDA, nor one that it cannot read" {
	put "$DEMO" old/libdemo.so
	put "$BUILD/libfatscan.so.1" new/libdemo.so
	gives 1 fatscan diff old new
	gives 3 fatscan diff old missing
	cp "$DEMO" old/libkept.so && cp "$DEMO" new/libkept.so
	fatscan --json new >new.json
	gives 1 fatscan diff old new.json
}

@test "diff names the one wheel of a release that lost its code" {
	for python in 311 312; do
		make_wheel old demo "1.$python" "$DEMO"
		make_wheel new demo "2.$python" "$([[ $python == 311 ]] && echo "$BUILD/libfatscan.so.1" || echo "$DEMO")"
	done
	is "$(query '.files[] | select(.lost != []).new.path' diff old new)" 'new/demo-2.311-py3-none-linux_x86_64.whl!demo/libdemo.so'
	is "$(query '.findings[] | .severity, .rule, .path' check --arch 80 --select no-device-code new)" "warning no-device-code new/demo-2.311-py3-none-linux_x86_64.whl"
}

@test "diff takes a file or a variant that could not be read for unknown, and not for lost" {
	put "$DEMO" old/libdemo_cuda124.so
	head -c 3000 "$DEMO" | put /dev/stdin new/libdemo_cuda124.so
	gives 3 fatscan diff old new
	says "UNKNOWN not everything could be read"
	never_says lost
	put "$NVCC/libdemo-13.0.so" old/libdemo_cuda130.so
	put "$NVCC/libdemo-13.0.so" new/libdemo_cuda130.so
	gives 3 fatscan diff old new
	says "UNKNOWN not everything could be read"
	never_says lost
	is "$(query .lost_support diff old new)" false
}

@test "diff sees a variant dropped" {
	put "$DEMO" old/lib_cuda124.so
	for path in {old,new}/{lib_cuda130,other}.so; do put "$NVCC/libdemo-13.0.so" "$path"; done
	gives 1 fatscan diff old new
}

@test "every grouping of size adds up to the device code" {
	total=$(query .summary.device_code_size "$NVCC")
	for by in arch file kernel; do
		is "$(query '.stored_size, ([.rows[].stored_size] | add)' size --by $by "$NVCC")" "$total $total"
	done
}

@test "size groups a template's instances, and shows duplicates" {
	is "$(query '.rows[] | select(.name == "add<>").count' size --by kernel "$DEMO")" 2
	write-fatbin "kernel=twice sm_80 | sm_80 | kernel=once sm_80" >copies.fatbin
	is "$(query '[.rows[] | select(.overhead | not) | [.name, .duplicates]] | sort' size --by kernel copies.fatbin)" '[["once",0],["twice",1]]'
}

@test "size --drop saves what a build without that image lacks" {
	write-fatbin "sm_80 sm_86 sm_89" >all.fatbin
	saved=$(($(stat -c %s all.fatbin) - $(write-fatbin "sm_80 sm_86" | wc -c)))
	is "$(query '.drop | .stored_size, .whole.lost' size --drop 89 all.fatbin)" "$saved []"
	is "$(query '.drop.whole.lost' size --drop 80 all.fatbin)" '["8.0"]'
	gives 0 fatscan size --drop 100 "$NVCC/libdemo-13.0.so"
	says 100f
}

@test "archs says what a toolkit cannot build, and what could" {
	gives 1 fatscan archs --toolkit 11.7 compute_90
	says "needs CUDA 11.8" "compute_80 serves that GPU by JIT"
	gives 1 fatscan archs --toolkit 13.0 "70;80"
	says 12.9
	gives 0 fatscan archs --toolkit 12.9 "70;80"
	gives 3 fatscan archs --toolkit 19.0 80
}

@test "archs --filter keeps the list's spelling, and fails only when nothing is left" {
	is "$(fatscan archs --toolkit 11.0 --filter 6.1,7.0,7.5,8.6)" 6.1,7.0,7.5
	is "$(fatscan archs --toolkit 13.0 --filter "70-real;80-real;90")" "80-real;90"
	gives 1 fatscan archs --toolkit 13.0 --filter 6.1
}

@test "archs takes nvcc's flags as they are, and points at a typo" {
	is "$(fatscan archs --as torch -gencode arch=compute_80,code=sm_80 -gencode 'arch=compute_90,code=[sm_90,compute_90]' | tr ';' ' ')" "8.0 9.0+PTX"
	gives 2 fatscan archs "80;86-rael"
	says 86-rael
	gives 2 fatscan archs native
}

@test "each of the gate's commands gives Markdown" {
	for command in "check --arch 80 $GAP" "diff $DEMO $GAP" "size $DEMO" "archs 80"; do
		# shellcheck disable=SC2086 # the command is words
		run fatscan $command --format markdown
		[[ $output == *'|---|'* || $output == *'- **error**'* ]]
	done
}
