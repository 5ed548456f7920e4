#!/usr/bin/env bats
# Verdicts and findings on real packages.

load helper

@test "the real cuCIM has three inputs without kernels, and PTX old enough to be harmless" {
	cucim=$(library cucim-21.10 libcucim.so.21)
	is "$(query '.files[0] | .runtime.library, (.containers | map([.origin, .has_kernels, (.images | map(.arch) | sort)]) | sort[])' "$cucim")" \
		"libcudart.so.11.0 [\"registered\",false,[\"sm_60\"]]$(printf ' ["relocatable",false,["compute_60","sm_60"]]%.0s' 1 2 3)"
	gives 0 fatscan "$cucim" --on "RTX 3090@460"
	is "$(answers "$(package cucim-21.10)" --on "RTX 3090@460" --on v100@418)" "none fails"
}

@test "check flags the cuCIM release that has the mistake, and passes the one that mended it" {
	gives 1 fatscan check "$(package cucim-21.10)"
	says ptx-without-kernels
	gives 0 fatscan check "$(package cucim-21.12)"
}

@test "check passes the healthy packages" {
	for name in cupy-{9,12,13,14} cupy-cuda80 cupy-cuda13x{,-aarch64,-windows} cudatoolkit-11 bitsandbytes{,-windows} torch \
		cublas cudnn cufft curand cusolver cusparse nccl; do
		gives 0 fatscan check "$(package "$name")"
	done
}

@test "NVIDIA's libraries raise no alarm on six GPUs" {
	for name in cublas cudnn cufft curand cusolver cusparse nccl; do
		gives 0 fatscan "$(tree "$name")" --on={t4,a100,l4,h100,b200,rtx5090}@580
		says "of device code" "6 of 6 machines load it"
	done
}

@test "the torch wheel fits a screen and raises no alarm" {
	gives 0 fatscan "$(package torch)" --on={t4,a100,h100,b200}@580
	(($(wc -l <<<"$output") <= 24))
}

@test "bitsandbytes loads by its variants, though its CUDA 13 build alone fails" {
	for name in bitsandbytes bitsandbytes-windows; do
		gives 0 fatscan "$(package "$name")" --on a100@535
		says cuda118
		gives 1 fatscan "$(library "$name" 'libbitsandbytes_cuda130.*')" --on a100@535
	done
}

@test "cuFFT is judged by its embedded containers" {
	gives 0 fatscan "$(library cufft libcufft.so.12)" --on a100@580
	says 23,983 LOADS
	gives 3 fatscan "$(library cufft libcufft.so.12)" --on h100@535
	says UNKNOWN "too new for this driver"
}

@test "cudatoolkit is scanned within 256 MiB, and leaves nothing behind" {
	mkdir spool
	TMPDIR=$PWD/spool /usr/bin/time -o kibibytes -f %M fatscan "$(package cudatoolkit-11)"
	(($(<kibibytes) < 256 * 1024))
	is "$(ls -A spool)" ""
}

@test "the system's own libraries and programs have no device code and no problem" {
	is "$(query '.examined > 1000, (.files[] | select(.path | test("cuda|nvidia"; "i") | not).path)' /usr/lib /usr/bin)" true
}

@test "diff of CuPy 13.6 and 14.0 loses 5.0 to 7.0 and raises the floor" {
	gives 1 fatscan diff "$(package cupy-13)" "$(package cupy-14)"
	says "5.0 to 7.0" "from 525 to 580"
}

@test "size of CuPy 14.0 fits a screen, and sm_89 costs 2.7 MB and no GPU" {
	gives 0 fatscan size --by kernel "$(package cupy-14)"
	(($(wc -l <<<"$output") <= 24))
	is "$(query '.drop | (.stored_size / 100000 | round), .whole.lost' size --drop 89 "$(package cupy-14)")" "27 []"
}

@test "a summary, which samples the containers of NVIDIA's libraries, says what opening them all does" {
	targets=(--on={6.0,7.0,7.5,8.0,8.6,8.9,9.0,10.0,12.0}@{470,535,570,580,610})
	for input in $(for name in cublas cudnn cufft curand cusolver cusparse nccl cudatoolkit-11; do tree $name; done); do
		diff <(fatscan "$input" --format tsv "${targets[@]}" | cut -f 1-8,12,14,15) <(fatscan "$input" --format tsv --deep "${targets[@]}" | cut -f 1-8,12,14,15)
	done
}
