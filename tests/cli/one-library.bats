#!/usr/bin/env bats
# The plainest use: one library, or one program.
# shellcheck disable=SC2030,SC2031 # what a test exports is meant for it alone

load helper

MAIN="kernel=main sm_75 sm_80 sm_90"

@test "a source file that was built only for an older GPU is a limit, and a finding" {
	make_cuda libfoo.so "$MAIN | source=vendored.cu kernel=helper sm_75"
	is "$(answers libfoo.so --on t4 --on a100 --on h100)" "loads limited limited"
	gives 0 fatscan libfoo.so --on a100
	says LIMITED vendored.cu
	gives 1 fatscan check libfoo.so
	says stranded-source vendored.cu "no code for 8.0 to 9.0"
	fatscan --json libfoo.so >saved.json
	is "$(answers saved.json --on a100)" limited
	jq '.files |= map(select(.path == "13.0-beside-other-sm_80"))' "$ROOT/testdata/hardware/h100/programs.json" >real.json
	is "$(answers real.json --on h100@595)" limited
	printf 'overrides:\n  - source: vendored.cu\n    arch: 75\n' >.fatscan.yaml
	gives 0 fatscan check libfoo.so
}

@test "code for one generation is passed over only on evidence" {
	local other
	for other in "sm_100" "sm_80a" "source=gemm_sm75.cu sm_75" "kernel=turing_gemm sm_75" "kernel=cutlass_Sm75 sm_75 | kernel=repack sm_75" \
		"kernel=scan sm_75 | kernel=scan sm_80 compute_80"; do
		echo "$other"
		make_cuda libfoo.so "$MAIN | $MAIN | $other"
		is "$(answers libfoo.so --on h100)" loads
		is "$(rules --select stranded-source libfoo.so)" ""
	done
	for other in "source=gemm_sm80.cu kernel=gemm sm_75" "kernel=scan sm_75 | kernel=sort sm_80 compute_80"; do
		make_cuda libfoo.so "$MAIN | $MAIN | $other"
		is "$(answers libfoo.so --on h100)" limited
	done
}

@test "JIT is told as a time, and only where it would be noticed" {
	make_cuda libfoo.so "compute_80"
	gives 0 fatscan libfoo.so --on h100
	never_says slow
	fatscan --json libfoo.so >small.json
	jq '.files[0].containers[0].images[0].unpacked_size = 617000000' small.json >large.json
	gives 0 fatscan large.json --on h100
	says "15 to 37 minutes"
	jq '.files[0].containers[0].images[0].unpacked_size = 10000000' small.json >medium.json
	gives 0 fatscan medium.json --on h100
	says "15 to 36 seconds"
}

@test "on this machine, a named library's needs are looked for and not assumed" {
	export STAND_IN_INIT=0
	make_cuda elsewhere/libcudart.so.12 ""
	make_cuda libfoo.so sm_90 "" elsewhere/libcudart.so.12
	gives 0 fatscan libfoo.so --on h100
	says "if the machine has CUDA 12's runtime"
	LD_LIBRARY_PATH=$LD_LIBRARY_PATH:$PWD/elsewhere gives 0 fatscan libfoo.so
	never_says "if the machine has"
	make_cuda elsewhere/libcudart.so.9.2 ""
	make_cuda libfoo.so sm_90 "" elsewhere/libcudart.so.9.2
	gives 1 fatscan libfoo.so
	says FAILS libcudart.so.9.2
}

@test "the table for a README stands without a second floor" {
	gives 0 fatscan --format markdown "$DEMO"
	says "Oldest driver"
	never_says "or newer"
}

@test "a Jetson's code in a library for x86-64 is the first thing to leave out" {
	make_cuda libfoo.so "padding=9000 sm_80 sm_86 padding=3000 sm_72"
	is "$(query '.advice[] | select(.arch) | "\(.kind):\(.arch)"' size libfoo.so)" "other-processor:sm_72 drop-arch:sm_86"
}

@test "a fleet's columns are the modules that fail, by their names" {
	make_cuda modules/amber/24/lib/libamber_with_a_rather_long_name_for_a_column.so "sm_75 sm_80"
	make_cuda modules/lammps/2025/lib/liblmp.so "sm_75 sm_80 sm_90"
	gives 1 fatscan modules --on t4 --on a100 --on h100
	[[ $(grep '^answer' <<<"$output") == *amber/* ]]
	never_says liblmp
	[[ $(grep '^FAILS' <<<"$output") == *fails ]]
}

@test "--verify tries one of like embedded containers, or with --deep each" {
	export STAND_IN_INIT=0
	write-fatbin "$(printf 'kernel=k%s compute_75 |' {1..30}) sm_90" >code
	make_library libpick.so .rodata code
	gives 0 fatscan --verify libpick.so
	says "2 containers as predicted" "1 of them stood for 30 like embedded containers"
	gives 0 fatscan --verify --deep libpick.so
	says "31 containers as predicted"
}

@test "--verify goes on with one child where the GPU takes no second context" {
	write-fatbin "sm_90 | sm_90 | sm_90" >three.fatbin
	STAND_IN_INIT=0 STAND_IN_EXCLUSIVE=$PWD/lock gives 0 fatscan --verify -j 4 three.fatbin
	says "3 containers as predicted"
}

@test "a program's kernels may lie in a library that it links" {
	make_cuda lib/libkernels.so sm_80 "$(defines run)"
	echo 'void run(void); int main(void) { run(); }' >main.c
	cc main.c -o program lib/libkernels.so
	gives 3 fatscan program --on a100
	says UNKNOWN libkernels.so "not read"
	is "$(answers program --on a100 --on h100 --system / --env "LD_LIBRARY_PATH=$PWD/lib")" "loads fails"
	cc main.c -o program lib/libkernels.so "$(runpath @/lib)"
	is "$(answers program --on a100 --on h100)" "loads fails"
	make_cuda gone/libcudart.so.9.2 ""
	make_cuda lib/libkernels.so sm_80 "$(defines run)" gone/libcudart.so.9.2
	is "$(reasons program --on a100 --system /)" library-missing
	gives 0 fatscan "$(type -P true)" --on a100
}

@test "a library without its device link fails without a target too" {
	gives 1 fatscan "$NVCC/libunlinked-12.9.so"
	says "FAILS on every GPU" "never device-linked" "link it with nvcc"
}

@test "no condition asks for a machine that cannot exist" {
	make_nvidia elsewhere/libcufft.so.11 cufftPlan1d
	make_cuda libfoo.so "" "$(calls cufftPlan1d)" elsewhere/libcufft.so.11
	is "$(answers libfoo.so --on k80@470 --on a100@470 --on a100@535)" "fails fails loads"
	gives 0 fatscan libfoo.so
	says "5.0"
	never_says "2.0"
}
