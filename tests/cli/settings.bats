#!/usr/bin/env bats
# The gate of a large project: its settings file, merged findings, sources in diff, and size's advice.

load helper

LIST="sm_75 sm_80 sm_90 compute_90"

# source_of NAME IMAGES: one container, compiled from NAME.cu.
source_of() {
	printf 'source=%s.cu kernel=%s %s' "$1" "$1" "$2"
}

make_project() {
	make_cuda dist/ops.so "$(source_of add "$LIST") | $(source_of mul "$LIST") | $(source_of attn_hopper sm_90a)${1:+ | $1}"
}

make_settings() {
	printf '%s\n' 'arch: 75-real;80-real;90-real' 'min-driver: 525' overrides: '  - source: "*hopper*"' '    arch: 90a-real' \
		'    reason: uses wgmma' >.fatscan.yaml
}

@test "an override lets one source have its own list, and a new source with the wrong list is one finding" {
	make_project && make_settings
	gives 0 fatscan check dist
	says .fatscan.yaml
	make_project "$(source_of fresh "sm_80 compute_80")"
	is "$(query '.findings[] | select(.severity == "error") | .rule, .sources[]' check dist)" "arch-missing fresh.cu"
}

@test "a flag overrules its key, overrides still apply, and one that matches nothing is reported" {
	make_project && make_settings
	gives 0 fatscan check --arch 80-real dist
	gives 1 fatscan check --arch 70-real dist
	printf '%s\n' '  - kernel: "gone*"' '    waive: [arch-missing]' '    reason: removed' >>.fatscan.yaml
	gives 0 fatscan check dist
	says 'gone*'
	is "$(query '.unused_overrides | length' check dist)" 1
}

@test "the settings are found up to the repository's root, and outside one only in the current folder" {
	make_project && make_settings
	mkdir -p a/b && cd a/b
	is "$(query .settings check ../../dist)" null
	mkdir ../../.git
	[[ $(query .settings check ../../dist) == *.fatscan.yaml ]]
	mkdir ../.git
	is "$(query .settings check ../../dist)" null
	is "$(query .settings check --config ../../.fatscan.yaml ../../dist)" ../../.fatscan.yaml
}

@test "settings under a name that is nearly right are not passed over in silence" {
	make_project && make_settings
	for name in .fatscan.yml fatscan.yaml; do
		mv .fatscan.yaml $name
		gives 0 fatscan check dist
		says "$name was not read"
		gives 0 fatscan check --config $name dist
		never_says "was not read"
		mv $name .fatscan.yaml
	done
}

@test "the settings read the same with CRLF, a byte order mark, quotes or a list" {
	make_project "$(source_of fresh sm_80)" && make_settings
	expected=$(query .findings check dist)
	[[ $expected == *fresh.cu* ]]
	mv .fatscan.yaml clean
	for edit in 's/$/\r/' '1s/^/\xef\xbb\xbf/' 's/: \([0-9].*\)/: "\1"/' '1s/.*/arch: [75-real, 80-real, 90-real]/' \
		'1s/.*/arch:\n  - 75-real\n  - 80-real\n  - 90-real/' G '1s/^/# The gate\n---\n/' 's/min-driver/MIN_DRIVER/'; do
		sed "$edit" clean >.fatscan.yaml
		is "$(query .findings check dist)" "$expected"
	done
}

@test "a mistyped key or value exits 2 with its line and the nearest word" {
	make_project
	for row in 'min-drivr: 525|min-driver' 'fail-on: warnin|warning' 'select: no-pxt|no-ptx' 'overrides: [{sorce: a}]|source' \
		'overrides: [{source: a, waive: [arch-mising], reason: b}]|arch-missing' 'max-size: big|100MB' 'strict: [|line'; do
		printf 'arch: 80\n%s\n' "${row%|*}" >.fatscan.yaml
		gives 2 fatscan check dist
		says .fatscan.yaml line "${row#*|}"
	done
}

@test "--init writes settings with which check passes, and overwrites nothing" {
	make_project "$(source_of old sm_75)"
	gives 0 fatscan check --init dist
	grep -q attn_hopper .fatscan.yaml
	gives 0 fatscan check dist
	cp .fatscan.yaml first
	gives 2 fatscan check --init dist
	cmp first .fatscan.yaml
	make_project "$(source_of old sm_75) | $(source_of fresh sm_80)"
	gives 1 fatscan check dist
}

@test "one fact is one finding, however many sources share it" {
	make_cuda libmany.so "$(for i in {1..200}; do source_of "unit$i" "sm_80 compute_80 | "; done) sm_75 sm_80 compute_80"
	is "$(rules --arch "75-real;80" libmany.so)" error:arch-missing
	gives 1 fatscan check --arch "75-real;80" libmany.so
	says 200
	fits 200 24
}

@test "--fail-on, --max-size and --format github" {
	write-fatbin sm_80 >sass.fatbin
	gives 1 fatscan check --fail-on warning sass.fatbin
	make_wheel . demo 1.0 "$DEMO"
	gives 0 fatscan check --max-size 1MB ./*.whl
	gives 1 fatscan check --max-size 1kB ./*.whl
	says max-size
	put "$GAP" $'odd,na:me%\n::error::.so'
	gives 1 fatscan check --format github --arch 80 odd*
	is "$(grep -c '^::error' <<<"$output")" 1
	says arch-missing %25
}

@test "the new rules warn, and do not turn a gate red" {
	make_cuda plain.so "sm_90 compute_90"
	is "$(rules --arch 90a-real plain.so)" warning:arch-suffix
	make_cuda set/ops_sm80.so sm_80 && make_cuda set/ops_sm90.so sm_80
	is "$(rules --ignore '*:no-ptx' set)" warning:variant-name
	make_cuda forgot.so "$LIST | $LIST | $(source_of forgot "sm_52 compute_52")"
	is "$(rules forgot.so)" warning:default-arch-source
	write-fatbin sm_75 >data
	make_cuda embeds.so "$LIST" '__asm__(".pushsection .rodata; .balign 8; .incbin \"data\"; .popsection");'
	is "$(rules --arch "75-real;80-real" embeds.so)" warning:embedded-arch
}

@test "stub-kernel names a kernel that a guard leaves empty, and only when it is selected" {
	gives 1 fatscan check --select stub-kernel --fail-on warning --arch "75-real;80-real" "$NVCC/guarded-13.0.fatbin"
	says needs_ampere sm_75
	never_says runs_anywhere
	never_says is_small
	gives 0 fatscan check --fail-on warning --arch "75-real;80-real" --ignore '*:no-ptx' "$NVCC/guarded-13.0.fatbin"
}

@test "diff names the source that lost a GPU, and an added source for Hopper is no loss" {
	two="$(source_of add "$LIST") | $(source_of mul "$LIST")"
	make_cuda old/ops.so "$two | $(source_of scan "$LIST")"
	make_cuda new/ops.so "$two | $(source_of scan "sm_80 sm_90 compute_90")"
	gives 1 fatscan diff old new
	says scan.cu 7.5
	never_says mul.cu
	make_cuda new/ops.so "$two | $(source_of scan "$LIST") | $(source_of hopper sm_90a)"
	gives 0 fatscan diff old new
}

@test "diff names PTX that moved, a change of codec, and where the bytes grew" {
	make_cuda old/ops.so "toolkit=12.8 lz4 $(source_of add "sm_80 compute_80")"
	make_cuda new/ops.so "toolkit=12.8 zstd $(source_of add "sm_80 compute_90 raw padding=90000 sm_90")"
	run fatscan diff old new
	says compute_80 compute_90 zstd sm_90 add.cu
}

@test "size suggests zstd, with its driver, and the saving is within a fifth of what nvcc gives" {
	gives 0 fatscan size "$ROOT/testdata/sizes/bulk-none-13.0.fatbin"
	says zstd --compress-mode=size
	said=$(query '.advice[] | select(.kind == "zstd").stored_size' size "$ROOT/testdata/sizes/bulk-none-13.0.fatbin")
	saved=$(($(stat -c %s "$ROOT/testdata/sizes/bulk-none-13.0.fatbin") - $(stat -c %s "$ROOT/testdata/sizes/bulk-size-13.0.fatbin")))
	((said * 5 > saved * 4 && said * 5 < saved * 6))
	is "$(query '.advice[] | select(.kind == "zstd")' size "$ROOT/testdata/sizes/bulk-size-13.0.fatbin")" ""
}

@test "size suggests dropping an architecture that adds no GPU" {
	write-fatbin "padding=50000 sm_80 sm_86 sm_90" >all.fatbin
	gives 0 fatscan size all.fatbin
	is "$(query '[.advice[] | select(.kind == "drop-arch").arch]' size all.fatbin)" '["sm_86"]'
}
