#!/usr/bin/env bats
# fatscan check.

load helper

# The rules behind the errors that were not waived.
broken() {
	query '[.findings[] | select(.severity == "error" and .waived_by == null).rule] | unique[]' check "$@"
}

warned() {
	query '.findings[] | select(.severity == "warning").rule' check "$@"
}

@test "a healthy library passes with no finding" {
	gives 0 fatscan check "$DEMO"
	is "$(query .findings check "$DEMO")" "[]"
}

@test "an object built for sm_75 alone is named with its kernels, though the union is whole" {
	gives 1 fatscan check --arch "7.5 8.0 9.0" "$NVCC/libonly75-12.4.so"
	says arch-missing scale.cu "sm_80 sm_90" "scale(float*, float)"
	gives 0 fatscan check --arch "7.5 8.0 9.0" --per file "$NVCC/libonly75-12.4.so"
}

@test "a list demands SASS that serves, and only the PTX that it spells out" {
	is "$(broken --arch "75;86;90" "$DEMO")" ""
	is "$(broken --arch "90-virtual" "$DEMO")" ""
	is "$(broken --arch "8.0+PTX" "$DEMO")" ptx-missing
	is "$(broken --arch "100" "$DEMO")" arch-missing
	is "$(broken --arch "100" --accept-jit "$DEMO")" ""
}

@test "--exact demands the list and nothing more" {
	is "$(broken --exact --arch "75;80;90" "$DEMO")" ""
	is "$(broken --exact --arch "75;80;86;90" "$DEMO")" arch-missing
	is "$(broken --exact --arch "80;90" "$DEMO")" arch-extra
	is "$(broken --exact --arch "7.5 8.0 9.0" "$DEMO")" arch-extra
}

@test "the manual's EasyBuild equivalents do what EasyBuild's options do" {
	easybuild=(--from easybuild --per file --exact)
	is "$(broken "${easybuild[@]}" --arch 8.0,9.0 --ignore '*:arch-extra' "$DEMO")" ""
	is "$(broken "${easybuild[@]}" --arch 8.0,9.0 "$DEMO")" arch-extra
	is "$(broken "${easybuild[@]}" --arch 7.5,8.0,9.0,10.0 "$DEMO")" "arch-missing ptx-missing"
	is "$(broken "${easybuild[@]}" --arch 7.5,8.0,9.0,10.0 --accept-jit --ignore '*:ptx-missing' "$DEMO")" ""
}

@test "a target must load everything, unless files are judged whole" {
	is "$(broken --on a100 "$GAP")" load-partial
	is "$(broken --on a100 --per file "$GAP")" ""
	is "$(broken --on a100 --per file --strict "$GAP")" load-partial
	is "$(broken --machine "$MACHINES/smi-470.txt" "$DEMO")" load-fails
}

@test "--min-driver says what raises the floor, and JIT alone is a note" {
	gives 1 fatscan check --min-driver 525 "$NVCC/size-12.9.fatbin"
	says min-driver zstd 550
	gives 0 fatscan check --min-driver 525 "$DEMO"
	says jit-driver
}

@test "--consistent names the file that serves less" {
	gives 1 fatscan check --consistent "$DEMO" "$NVCC/default-12.0.o"
	says "libdemo-12.4.so [consistent]"
	gives 0 fatscan check --consistent "$DEMO" "$NVCC/liblld-12.4.so"
}

@test "mistakes of the build are found with no option" {
	is "$(broken "$NVCC/libunlinked-12.9.so")" device-link-missing
	is "$(broken "$NVCC/librdc-12.9.so")" ""
	is "$(broken "$RECREATED/libcucim.so")" ptx-without-kernels
	is "$(warned "$NVCC/default-12.0.o")" default-arch
	is "$(warned --select debug-code "$NVCC/debug-12.9.fatbin")" debug-code
	write-fatbin sm_80 >sass.fatbin
	is "$(warned sass.fatbin)" no-ptx
	gives 0 fatscan check sass.fatbin
}

@test "a package is held to its promises" {
	newer=$NVCC/libdemo-13.0.so
	make_wheel name demo_cu12 1.0 "$newer"
	make_wheel version demo 1.0+cu128 "$newer"
	make_wheel requires demo 1.0 "$newer" "Requires-Dist: nvidia-cuda-runtime-cu12"
	make_conda cudart/a.conda "$newer" "cuda-cudart >=12.4,<13"
	for folder in name version requires cudart; do is "$(broken $folder)" package-toolkit; done
	make_conda driver.conda "$newer" "__cuda >=12.2"
	is "$(broken driver.conda)" package-driver
	make_conda arch.conda "$newer" "__cuda_arch >=7.0"
	is "$(broken arch.conda)" package-arch
	make_conda kept.conda "$newer" "__cuda >=13" "cuda-version >=13,<14.0a0" "__cuda_arch >=7.5"
	make_wheel kept demo_cu13 1.0 "$newer" "Requires-Dist: nvidia-cufft ==12.*"
	gives 0 fatscan check kept.conda kept
}

@test "finding nothing to check is no pass, whatever is selected" {
	mkdir empty
	is "$(broken empty)" no-device-code
	is "$(broken --arch 80 empty)" no-device-code
	is "$(broken --on a100 --select load-fails empty)" no-device-code
	gives 1 fatscan check --arch 80 --write-baseline accepted.json empty
	: >empty/libstub.so
	is "$(broken --arch 80 --ignore libstub.so empty)" no-device-code
	gives 2 fatscan check --select , "$DEMO"
	gives 2 fatscan check --toolkit 12.4 "$DEMO"
	gives 2 fatscan check --select arch-missing "$DEMO"
	gives 2 fatscan check --select no-pxt "$DEMO"
	says no-ptx
}

@test "waived findings stay visible, and unused waivers are reported" {
	gives 0 fatscan check --arch 80 --ignore 'libgap*:arch-missing' --ignore 'libother*' "$GAP"
	says waived scale.cu 'libother*'
	gives 1 fatscan check --arch 80 --ignore 'libgap*:no-ptx' "$GAP"
	gives 0 fatscan check --arch 80 --warn-only "$GAP"
	gives 3 fatscan check -q --warn-only missing.so
	says "No such file"
}

@test "a baseline survives a rebuild, and does not waive what is new" {
	put "$GAP" one/demo-1.0/gap.cpython-311-x86_64-linux-gnu.so
	put "$GAP" two/demo-1.1/gap.cpython-314-x86_64-linux-gnu.so
	put "$NVCC/libonly75-12.4.so" worse/demo-1.2/gap.cpython-314-x86_64-linux-gnu.so
	gives 0 fatscan check --arch "80;90" --write-baseline accepted.json one
	gives 0 fatscan check --arch "80;90" --baseline accepted.json two
	gives 1 fatscan check --arch "80;90" --baseline accepted.json worse
	is "$(query '.unused_baseline[].rule' check --arch "80;90" --baseline accepted.json "$DEMO")" arch-missing
}

@test "a baseline's warning about a toolkit does not waive a later error" {
	make_wheel one demo 1.0+cu121 "$DEMO"
	make_wheel two demo 1.1+cu121 "$NVCC/libdemo-13.0.so"
	gives 0 fatscan check --write-baseline accepted.json one
	says package-toolkit
	is "$(broken --baseline accepted.json two)" package-toolkit
}

@test "under --min-driver, each GPU needs a variant that loads, and a Jetson's code is judged" {
	write-fatbin sm_80 >old && write-fatbin "sm_75@13.0 sm_80@13.0" >new && write-fatbin "sm_75 sm_80" >both
	mkdir pkg
	make_library pkg/lib_cu13.so .nv_fatbin new
	make_library pkg/lib_cu12.so .nv_fatbin old
	is "$(broken --min-driver 525 pkg)" min-driver
	make_library pkg/lib_cu12.so .nv_fatbin both
	is "$(broken --min-driver 525 pkg)" ""
	write-fatbin "zstd sm_87" >orin.fatbin
	is "$(broken --min-driver cuda12.2 orin.fatbin)" min-driver
}

@test "a saved report gives the findings of its input" {
	make_conda a.conda "$NVCC/libdemo-13.0.so" "__cuda >=12.2"
	fatscan --json --kernels a.conda "$NVCC" >saved.json || (($? == 1))
	rules=(check --arch 80 --min-driver 525 --consistent)
	findings=$(query '.findings | sort' "${rules[@]}" a.conda "$NVCC")
	[[ $findings == *package-driver* ]]
	is "$(query '.findings | sort' "${rules[@]}" saved.json)" "$findings"
}

@test "JUnit counts the failures" {
	fatscan check --format junit --arch 80 "$GAP" "$DEMO" >junit.xml || true
	is "$(xmllint --xpath 'concat(count(//testcase/failure), " ", sum(//testsuite/@failures))' junit.xml)" "1 1"
	echo chatter | fatscan check --format junit --machine - "$DEMO" >junit.xml || true
	is "$(xmllint --xpath 'count(//testcase/error)' junit.xml)" 1
}
