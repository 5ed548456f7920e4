#!/usr/bin/env bats
# The answer for a whole stack: main lists, variants, roles, optional modules, processors, and the screen.

load helper

SITE=venv/lib/python3.12/site-packages

# many COUNT WORDS: that many containers of these images.
many() {
	for ((i = 0; i < $1; i++)); do printf '%s | ' "$2"; done
}

make_venv() {
	make_cuda $SITE/app/core.so "sm_75 sm_80 sm_90"
	make_cuda $SITE/app/libcusparseLt.so.0 "sm_80 sm_90"
	record_wheel $SITE app 2.5.1 app
	make_cuda $SITE/nvidia/cupti/libnvperf_host.so "sm_80"
	record_wheel $SITE nvidia-cuda-cupti-cu12 12.4.127 nvidia/cupti
}

@test "a file fails when its main list does, however few containers load" {
	make_cuda libmain.so "toolkit=11.0 $(many 36 "sm_52 sm_80") sm_35 sm_52 sm_80"
	gives 1 fatscan libmain.so --on k80@470
	is "$(query '.files[0].verdicts[0] | .verdict, .answer' libmain.so --on k80@470)" "partial fails"
}

@test "code that was built for other GPUs on purpose is passed over, and a gap is a limit" {
	make_cuda liba.so "sm_80 sm_90 | sm_80 sm_90 | sm_90a"
	is "$(answers liba.so --on a100)" loads
	make_cuda libb.so "toolkit=12.9 sm_80 sm_120 | sm_80 sm_120 | sm_120a"
	is "$(answers libb.so --on 12.1 --on 12.0)" "limited loads"
	is "$(answers "$GAP" --on a100)" limited
	gives 1 fatscan --strict liba.so --on a100
	all="toolkit=12.9 sm_80 sm_90 sm_100 sm_120"
	make_cuda libc.so "$all | $all | source=sm89_kernel.cu sm_89 sm_100"
	is "$(answers libc.so --on a100 --on h100 --on rtx5090)" "loads loads limited"
	make_cuda libd.so "$all | $all | source=kernel.cu sm_89 sm_100"
	is "$(answers libd.so --on a100 --on h100)" "limited limited"
}

@test "a few refused source files are a limit under either kind of loading, and an error for check" {
	make_cuda libmixed.so "$(many 20 "sm_80 sm_90") sm_80 compute_80@8.8"
	is "$(answers libmixed.so --on h100@570 --on h100@575)" "limited loads"
	is "$(answers libmixed.so --on h100@570 --env CUDA_MODULE_LOADING=EAGER)" limited
	gives 1 fatscan check libmixed.so --on h100@570
	is "$(query '.summary.answers[].jit_size > 0' libmixed.so --on h100@575)" true
}

@test "NVIDIA's libraries pick their kernels, its tools do not count, and one for newer GPUs is a note" {
	make_cuda libcublasLt.so.12 "sm_75 sm_80 sm_90 | sm_75 sm_90 | sm_80 sm_90"
	is "$(answers libcublasLt.so.12 --on a100)" loads
	make_venv
	is "$(answers venv --on a100@535 --on h100@535 --on t4@535 --on rtx5090@595)" "loads loads loads fails"
	gives 0 fatscan --strict venv --on t4@535
	never_says cuSPARSELt
	gives 0 fatscan venv --on t4@535 -v
	says "app 2.5.1 loads, but its cuSPARSELt needs a GPU of 8.0 or newer."
	is "$(answers $SITE/app/libcusparseLt.so.0 --on t4)" fails
	is "$(answers $SITE/nvidia/cupti/libnvperf_host.so --on h100)" fails
}

@test "an environment's screen names the package, the error and a fix that needs no compiler, in 80 by 24" {
	make_venv
	gives 1 fatscan venv --on a100@535 --on l4@550 --on h100@535 --on t4@535 --on rtx5090@595 --on gh200@570
	says "2 of 6 machines fail" "app 2.5.1 was not built for this GPU" "no kernel image is available for execution on the device (209)" \
		"install a build of app for compute capability 12.0 (CUDA 12.8 or newer)"
	never_says gencode
	never_says nvperf
	fits 80 24
	run fatscan venv --on={k80,p100,v100,t4,a100,a10,l4,l40s,h100,b200,rtx5090,gh200}
	fits 80
}

@test "a module for one generation is a note beside a core that loads, unless that links it" {
	make_cuda $SITE/app/hopper.so sm_90a
	make_cuda $SITE/app/core.so "sm_80 sm_90"
	record_wheel $SITE app 1 app
	is "$(query '.summary.answers[] | [.answer, .notes[].extent]' venv --on a100)" '["loads","optional-module"]'
	make_cuda $SITE/app/core.so "sm_80 sm_90" "" $SITE/app/hopper.so
	is "$(answers venv --on a100)" fails
}

@test "a helper that loads does not excuse the main library" {
	make_cuda $SITE/app/libmain.so "sm_70 sm_80"
	make_cuda $SITE/app/libhelper.so "sm_60 sm_70"
	record_wheel $SITE app 1 app
	is "$(answers venv --on p100)" fails
}

@test "variants may differ in a folder, or have words after their token" {
	make_cuda a/sm80/ops.so sm_80 && make_cuda a/sm90/ops.so sm_90
	is "$(answers a --on a100 --on h100 --on t4)" "loads loads fails"
	make_cuda b/libq_cuda118.so "toolkit=11.8 sm_80" && make_cuda b/libq_cuda118_nocublaslt.so "toolkit=11.8 sm_60"
	is "$(answers b --on p100@525)" loads
}

@test "conda's records name owners too, and a package that both name is one" {
	make_cuda $SITE/app/core.so sm_80
	record_wheel $SITE app 1.0 app
	echo '{"name": "app", "version": "1.0", "files": ["lib/python3.12/site-packages/app/core.so"]}' | put /dev/stdin venv/conda-meta/app-1.0-0.json
	is "$(query '.summary.packages[] | .name, .version' venv --on a100)" "app 1.0"
}

@test "the processor fails a file only where the target tells it" {
	is "$(answers "$DEMO" --on gh200@570 --on 9.0@570)" "fails loads"
	is "$(reasons "$DEMO" --on 9.0@570 --cpu aarch64)" processor
	is "$(answers "$NVCC/libaarch64-12.4.so" --on a100@570 --cpu aarch64)" loads
	is "$(answers "$RECREATED/demo.dll" --on gb10@580)" fails
}

@test "a Jetson without a driver shows what was assumed, and JetPack releases are read" {
	write-fatbin sm_87 >orin.fatbin
	gives 0 fatscan orin.fatbin --on orin
	says assumed
	is "$(query '.targets[].cuda' orin.fatbin --on orin@jetpack6.2 --on "orin nano@r36.4")" "12.6 12.6"
}

@test "--each, --ignore, --match and --driver change the question" {
	make_cuda old/liba.so sm_75 && make_cuda new/libb.so sm_80
	is "$(query '.summary.stacks[].answers[0].answer' --each old new --on a100)" "fails loads"
	is "$(answers old new --ignore 'liba*' --on a100)" loads
	is "$(answers "$GAP" --match scale --on a100) $(answers "$GAP" --match 'add*' --on a100)" "fails loads"
	gives 3 fatscan "$GAP" --match nothing-like-it --on a100
	is "$(answers "$NVCC/libdemo-13.0.so" --on a100@535 --on t4@470 --driver 580)" "loads loads"
}

@test "a file that is added and needs a newer driver is a loss, and the floor is the same everywhere" {
	make_cuda old/libwork.so "toolkit=11.0 sm_60 sm_70 sm_80"
	cp -r old new && cp "$RECREATED/libcucim.so" new
	gives 1 fatscan diff old new
	says "450 -> 495"
	is "$(query '.lost_support' diff old new) $(query '.summary.serves.driver_floor' new)" "true 495"
	gives 0 fatscan new
	says "Driver 495 or newer"
}

@test "every format opens the image that the GPU picks, in a file of any size" {
	for damage in "zstd claim=5000 sm_80" "cubin=90 sm_80"; do
		write-fatbin "$(many 12 "raw padding=400000 sm_80") padding=0 $damage" >big.fatbin
		run fatscan -q big.fatbin --on a100
		((status))
		expected=$status
		for format in text json tsv markdown html; do gives "$expected" fatscan big.fatbin --on a100 --format $format; done
		gives "$expected" fatscan check big.fatbin --on a100
	done
}

@test "damage that only naming the kernels finds makes the file unknown" {
	write-fatbin "lz4 padding=900000 sm_80" >bad.fatbin
	overwrite bad.fatbin $(($(stat -c %s bad.fatbin) - 400)) "$(printf '\\x00%.0s' {1..300})"
	is "$(query '.files[0].verdicts[0].verdict' --kernels bad.fatbin --on a100)" unknown
	gives 3 fatscan --deep bad.fatbin --on a100
}

@test "check accepts JIT from a device link's inputs, as the summary does" {
	is "$(query '.files[0].verdicts[0].verdict' "$NVCC/librdc-ptx-12.9.so" --on b200@580)" jit
	gives 0 fatscan check --arch 10.0 --accept-jit "$NVCC/librdc-ptx-12.9.so"
	fatscan --json "$NVCC/librdc-ptx-12.9.so" | jq '(.files[0].containers | map(.origin) | index("relocatable")) as $first |
		.files[0].containers += [.files[0].containers[$first] | .images |= map(.arch = "compute_75")]' >two.json
	gives 0 fatscan check --arch 10.0 --accept-jit two.json
}

@test "a driver fix ends the failure, and its range is closed where drivers drop the GPU" {
	make_cuda libtwo.so "sm_80@11.0 | compute_80@8.8"
	gives 1 fatscan libtwo.so --on a100@530
	says "driver 575 or newer"
	gives 1 fatscan "$NVCC/default-12.0.o" --on v100@470
	says "driver 525 to 580"
}

@test "a variable that is not set is not blamed" {
	write-fatbin compute_72@8.8 >xavier.fatbin
	run fatscan -v xavier.fatbin --on h100@535
	says compute_72
	never_says CUDA_FORCE_PTX_JIT
}

@test "size --drop names the same lost GPUs in text and JSON" {
	write-fatbin "sm_75 sm_80" >a.fatbin && write-fatbin "sm_80 sm_90" >b.fatbin
	is "$(query '.drop.whole.lost' size --drop 80 a.fatbin b.fatbin)" '["8.0","8.6","8.7","8.9"]'
	gives 0 fatscan size --drop 80 a.fatbin b.fatbin
	says "Lost 8.0, 8.6, 8.9"
}

@test "a folder of one loose cubin has no answer, and says how to get one" {
	put "$NVCC/sm_90a-12.0.cubin" loose/hopper.cubin
	is "$(answers loose --on a100)" none
	gives 0 fatscan loose --on a100
	says "Name one"
	is "$(query '.files[0].verdicts[0] | .verdict, (.error != null)' loose --on a100)" "fails true"
}

@test "a saved report keeps the facts that decide loads, and does not count kernels that it has not named" {
	fatscan --json "$NVCC/libdemo-13.0.so" | jq '.files[].containers[].images[] |= (.toolkit = null)' >saved.json
	is "$(query '[.files[].containers[].images[] | select(.kind == "sass").current_abi] | all' saved.json)" true
	fatscan --json "$GAP" >gap.json
	is "$(query '.findings[] | select(.rule == "arch-missing").kernel_count' check --arch 80 gap.json)" null
}

@test "the machine, the verdict and every format agree on loading and on a driver past the tables" {
	STAND_IN_INIT=0 STAND_IN_GPUS=A100=80 STAND_IN_VERSION=11070 CUDA_MODULE_LOADING=LAZY gives 0 fatscan machine
	says "Loading eager"
	make_cuda libspread.so "toolkit=11.7 sm_80 | sm_70 compute_80@8.8" "" "$(make_cuda libcudart.so.11.0 "" && echo libcudart.so.11.0)"
	is "$(query '.files[0].verdicts[0].verdict' libspread.so --on a100@515 --env CUDA_MODULE_LOADING=LAZY)" fails
	is "$(query '.targets[0].cuda' "$DEMO" --on h100@700)" null
	fatscan --format tsv "$DEMO" --on h100@700 >table || true
	is "$(grep -c 13.5 table)" 0
}

@test "a further file that a cause affects is named whole, with its source files" {
	for name in first second; do
		make_cuda "pkg/$name.so" "$(printf 'source=main%s.cu sm_80 sm_90 | ' {1..30})$(
			printf 'source=%s_of_a_rather_long_generated_name.cu sm_80 compute_80@8.8 | ' one two)source=last.cu sm_80 sm_90"
	done
	gives 0 fatscan pkg --on h100@570
	says "This also affects second.so (one_of_a_rather_long_generated_name.cu and two_of_a_rather_long_generated_name.cu)."
}

@test "without JIT, one of NVIDIA's libraries is limited if most of what it embeds is PTX, and its users with it" {
	site=venv/lib/python3.12/site-packages
	mkdir -p $site/nvidia/{fft,dnn}
	write-fatbin "sm_90 | compute_75 | compute_75" >most && make_library $site/nvidia/fft/libcufft.so.12 .rodata most
	write-fatbin compute_75 >one && make_library $site/nvidia/dnn/libcudnn_graph.so.9 .rodata one
	record_wheel $site nvidia-cufft 12.0 nvidia/fft && record_wheel $site nvidia-cudnn-cu13 9.19 nvidia/dnn
	make_cuda $site/app/_core.so sm_90 "$(defines PyInit__core)" -L$site/nvidia/fft -l:libcufft.so.12 "$(runpath @/../nvidia/fft)"
	record_wheel $site app 1.0 app nvidia-cufft nvidia-cudnn-cu13
	is "$(query '.summary | .answers[0].causes[].package.name, .chosen[].answers[0].answer' venv --on h100@580 --env CUDA_DISABLE_PTX_JIT=1)" "nvidia-cufft limited"
	is "$(answers venv --on h100@580)" loads
}

@test "a package that drives the GPU from Python is listed" {
	site=venv/lib/python3.12/site-packages
	make_cuda $site/app/_core.so sm_90 "$(defines PyInit__core)" && record_wheel $site app 1.0 app
	put /dev/null $site/jit/__init__.py && record_wheel $site jit 1.0 jit cuda-bindings
	put /dev/null $site/plain/__init__.py && record_wheel $site plain 1.0 plain
	is "$(query '[.summary.chosen[].name] | sort[]' venv --on h100@580)" "app jit"
}
