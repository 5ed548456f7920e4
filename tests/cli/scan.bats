#!/usr/bin/env bats
# fatscan, list and extract on single files.

load helper

@test "a library without kernels breaks the process on an old driver, and both fixes are given" {
	gives 1 fatscan "$RECREATED/libcucim.so" --on "RTX 3090@460"
	says cudaErrorUnsupportedPtxVersion "has no kernels" "breaks other libraries' CUDA calls" "driver 495" "compile it as plain C++"
	gives 0 fatscan "$RECREATED/libcucim.so" --on "RTX 3090@495"
	gives 0 fatscan "$RECREATED/libcucim.so" --on p100@460
}

@test "one object that skips sm_80 makes a library partial, and -v names its kernels" {
	gives 0 fatscan "$GAP" --on a100@580
	says LIMITED "scale.cu was built for sm_75 and sm_90"
	gives 1 fatscan -v --strict "$GAP" --on a100@580
	says PARTIAL "1 of 2 containers" "scale(float*, float)"
	never_says "add<"
}

@test "verdicts come in the order of the targets" {
	is "$(query '.files[0].verdicts[] | .error // .verdict' "$DEMO" --on T4@535 --on b200 --on v100@535 --on sm_80@470 --on 8.6@cuda12.2)" \
		"native jit cudaErrorNoKernelImageForDevice cudaErrorInsufficientDriver native"
}

@test "the shell's CUDA variables leave a described target alone, and --env does not" {
	is "$(CUDA_FORCE_PTX_JIT=1 query '.files[0].verdicts[0].verdict' "$DEMO" --on h100)" native
	is "$(query '.files[0].verdicts[0].verdict' "$DEMO" --on h100 --env CUDA_FORCE_PTX_JIT=1)" jit
	gives 1 fatscan "$DEMO" --on b200 --env CUDA_DISABLE_PTX_JIT=1
	says cudaErrorJitCompilationDisabled
}

@test "with no target, the summary says which GPUs are served and from which driver" {
	gives 0 fatscan "$NVCC/libdemo-13.0.so"
	says "7.5 (T4)" "580 or newer" "No code 7.0 (V100) and older"
}

@test "images have their kind, suffix, ISA, toolkit and compression" {
	is "$(query '[.files[0].containers[].images[] | [.arch, .ptx_isa, .toolkit, .toolkit_inferred, .compression]] | sort[]' list "$NVCC/size-12.9.fatbin")" \
		'["compute_70","8.8","12.9",true,"zstd"] ["sm_100a",null,"12.9",false,"zstd"] ["sm_120f",null,"12.9",false,"zstd"] ["sm_70",null,"12.9",false,"zstd"]'
	is "$(query '[.files[0].containers[].images[].debug] | all' "$NVCC/debug-12.9.fatbin")" true
}

@test "other linkers and processors give the same origins" {
	for name in libdemo liblld; do
		is "$(query '.files[0].containers[] | .origin' "$NVCC/$name-12.4.so")" "link-stub registered registered"
	done
	for name in libaarch64 libpowerpc64le; do
		is "$(query '.files[0].containers[] | select(.has_kernels).origin' "$NVCC/$name-12.4.so")" registered
	done
}

@test "a static library names its members, and a Windows library its runtime" {
	is "$(query '[.files[0].containers[].member | select(. != null)] | length' "$NVCC/libgap-12.4.a")" 2
	gives 0 fatscan "$RECREATED/demo.dll"
	says cudart64_
}

@test "a format is known by its content, also on standard input" {
	cp "$DEMO" notes.txt
	is "$(query '.files[0].format' notes.txt)" elf
	is "$(query '.files[0].containers | length' - < <(cat "$DEMO"))" 3
}

@test "a sound file without device code says so and exits 0" {
	gives 0 fatscan "$BUILD/write-fatbin" --on h100 --system /
	says "no device code"
}

@test "PTX kept as a string is judged" {
	{ cat "$NVCC/add-12.4.ptx" && printf '\0'; } >text
	make_library librust.so .rodata text
	is "$(query '.files[0] | .containers[0].origin, .verdicts[].verdict' librust.so --on h100@550 --on h100@535)" "embedded jit fails"
	is "$(query '.files[0].containers | length' --no-sweep librust.so)" 0
}

@test "embedded containers, bare cubins and zstd frames are found, and the best stands" {
	{ write-fatbin 'sm_75 | sm_90' && cat "$NVCC/sm_90a-12.0.cubin" && zstd -c "$NVCC/sm_100a-12.9.cubin"; } >data
	make_library libpick.so .data data
	is "$(query '.files[0].containers[].images[].arch' libpick.so)" "sm_75 sm_90 sm_90a sm_100a"
	gives 0 fatscan -v libpick.so --on h100@580
	says LOADS NATIVE "4 containers (5.2 kB) outside nvcc's sections"
}

@test "embedded code that loads proves nothing on a driver older than the toolkit that linked the file" {
	write-fatbin sm_80 >data
	make_library libpick.so .data data
	fatscan --json libpick.so "$DEMO" | jq '.files[0].containers += [.files[1].containers[0] | .images[0].toolkit = "13.0"] | del(.files[1])' >saved.json
	is "$(query '.files[0] | .serves.driver_floor, (.verdicts[] | .reason // .verdict)' saved.json --on a100@535 --on a100@580)" "580 newer-toolkit native"
}

@test "a gap is told from a device link's inputs, and is harmless under eager loading too" {
	is "$(query '.files[0].containers[].loads[0].gap' "$NVCC/librdc-ptx-12.9.so" --on 7.0)" "starts-later starts-later"
	is "$(query '.files[0].verdicts[].scope' "$GAP" --on a100@525 --on a100@535)" "container container"
}

@test "a file without section headers is swept, and is not fine under --no-sweep" {
	put "$DEMO" bare.so
	overwrite bare.so 40 '\0\0\0\0\0\0\0\0'
	overwrite bare.so 60 '\0\0\0\0'
	is "$(query '.files[0] | (.containers | length), .verdicts[0].verdict' bare.so --on a100)" "3 native"
	gives 3 fatscan --no-sweep bare.so
}

@test "a link to NVRTC is noted" {
	echo 'int f;' | cc -shared -Wl,-soname,libnvrtc.so.12 -o libnvrtc.so -x c -
	put "$DEMO" libjit.so
	patchelf --add-needed libnvrtc.so.12 libjit.so
	gives 0 fatscan libjit.so
	says NVRTC
}

@test "every row of TSV has the header's columns" {
	for command in "" list size; do
		fatscan $command --format tsv "$NVCC" >table || true
		is "$(awk -F'\t' '{ print NF }' table | sort -u | wc -l)" 1
		(($(wc -l <table) > 5))
	done
}

@test "extract writes images that read as they did in the library" {
	gives 0 fatscan extract -o out/put "$NVCC/concat-size-13.5.fatbin"
	is "$(query '[.files[].containers[].images[] | [.arch, .toolkit]] | sort' out/put)" \
		"$(query '[.files[].containers[].images[] | [.arch, .toolkit]] | sort' "$NVCC/concat-size-13.5.fatbin")"
}

@test "extract stays in its folder, whatever the members are called or links lead to" {
	bsdtar -cf climb.tar -P -s '|.*|../../escape.so|' "$GAP"
	mkdir -p a/b/out
	echo kept >victim
	ln -s "$PWD/victim" a/b/out/escape.so.1.sm_75.cubin
	gives 0 fatscan extract -o a/b/out climb.tar climb.tar
	is "$(find . -name 'escape*' -not -path './a/b/out/*')" ""
	is "$(cat victim)" kept
	[[ -f a/b/out/escape.so.1.sm_75.cubin && ! -L a/b/out/escape.so.1.sm_75.cubin ]]
}

@test "bad usage exits 2 and says what would do" {
	gives 2 fatscan
	gives 2 fatscan "$DEMO" --on h1000
	says "unknown GPU" H100
	gives 2 fatscan "$DEMO" --on "rtx 6000"
	says ambiguous "RTX 6000 Ada"
	for target in t4:470 "t4 470" t4-470 "T4 (470)"; do
		gives 2 fatscan "$DEMO" --on "$target"
		says 4@470
	done
	gives 0 fatscan "$DEMO" --on "RTX PRO 6000" --on "NVIDIA A100-PG509-200" --on "RTX 3090"
	gives 2 fatscan extract -o . .
	gives 2 fatscan "$DEMO" --on h100@soon
	gives 2 fatscan "$DEMO" --stirct
	says "did you mean --strict"
	gives 3 fatscan chek "$DEMO"
	says 'did you mean the command "check"?'
	gives 2 fatscan chek --arch 80 "$DEMO"
	says 'did you mean the command "check"?'
	gives 3 fatscan dist
	never_says "did you mean"
	gives 2 fatscan "$DEMO" --gpu a100
	says "name a GPU with --on"
	gives 2 fatscan "$DEMO" --on a100,h100
	says "repeat it"
	gives 2 fatscan "$DEMO" --on "$MACHINES/fleet.csv"
	says "give it with --machine"
	gives 2 fatscan "$DEMO" --arch 80
	says "fatscan check"
	gives 2 fatscan "$DEMO" --format junit
}

@test "a saved report is judged as its input is" {
	fatscan --json "$NVCC" --on t4 >saved.json || (($? == 1))
	for target in t4@470 a100@535 h100@580 rtx5090 orin@cuda12.6; do
		is "$(query '.files, .summary' saved.json --on $target | sha256sum)" "$(query '.files, .summary' "$NVCC" --on $target | sha256sum)"
	done
}


@test "the library exports only the header's functions, with versions" {
	diff <(grep -oP '\bfatscan_\w+(?=\([a-z])' "$ROOT/include/fatscan.h" | sort -u) \
		<(nm -D --defined-only "$BUILD/libfatscan.so.1" | awk '$2 != "A" { print $3 }' | sed -E 's/@@FATSCAN_[0-9.]+$//; t; s/$/ has no version/' | sort)
}

@test "the vector search agrees with a plain one, on this processor and on aarch64" {
	sources=(-O2 -D_GNU_SOURCE -I"$ROOT/src" "$ROOT/tests/anchors/main.c" "$ROOT/src/fatbin/anchor.c")
	cc -o native "${sources[@]}"
	matches=$(./native)
	((matches > 100))
	needs aarch64-linux-gnu-gcc qemu-aarch64
	aarch64-linux-gnu-gcc -static -o other "${sources[@]}"
	is "$(qemu-aarch64 ./other)" "$matches"
}
