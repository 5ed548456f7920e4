#!/usr/bin/env bats
# Whole installations, healthy and broken.

load helper

@test "no healthy installation gets an error or a warning" {
	while IFS=$'\t' read -r name _ _ on; do
		[[ $name != \#* && $name != name ]] || continue
		is "$name $(query '.summary | .answers[0] | .answer, (.causes | length)' "$(environment "$name")" --on "$on")" "$name loads 0"
		gives 0 fatscan "$(environment "$name")" --on "$on"
		fits 80 24
		# All of them together take 50 GB, and the later tests need only torch's.
		[[ $name == torch-* ]] || rm -r "$CORPUS/environments/$name"{,.complete}
	done <"$ROOT/scripts/environments.tsv"
}

@test "torch 2.5.1 gets its answers on seven machines, and so does its saved report" {
	targets=(--on={a100@535,l4@550,h100@535,t4@535,v100@535,rtx5090@595,gh200@570})
	fatscan --json "$(environment torch-2.5)" >saved.json
	for input in "$(environment torch-2.5)" saved.json; do
		is "$(answers "$input" "${targets[@]}")" "loads loads loads loads loads fails fails"
		gives 0 fatscan "$input" --on t4@535 --on v100@535 -v
		says cuSPARSELt
		gives 1 fatscan "$input" --on rtx5090@595
		says "torch 2.5.1 was not built for this GPU"
		fits 80 24
	done
}

@test "python -m fatscan judges the environment that it runs in" {
	add_python_package site
	PYTHONPATH=site gives 1 "$(environment torch-2.5)/bin/python" -m fatscan --on rtx5090@595
	says "torch 2.5.1 was not built for this GPU" "no kernel image is available" "install torch=="
	PYTHONPATH=site gives 0 "$(environment torch-2.5)/bin/python" -m fatscan --on h100@550
}

@test "the CUDA 13 libraries load on six GPUs" {
	mapfile -t trees < <(for name in cublas cudnn cufft curand cusolver cusparse nccl; do tree "$name"; done)
	is "$(answers "${trees[@]}" --on={t4,a100,l4,h100,b200,rtx5090}@580)" "loads loads loads loads loads loads"
}

# copy_environment NAME: links to its files under ./venv, which a test may then replace.
copy_environment() {
	rm -rf venv
	cp -al "$(environment "$1")" venv 2>/dev/null || { rm -rf venv && cp -a "$(environment "$1")" venv; }
	site=$(echo venv/lib/python3*/site-packages)
}

pip_in_venv() {
	python3 -m pip --python venv/bin/python -q "$@"
}

# breaks TARGET TEXT...: the stack fails, and its first screen says each TEXT.
breaks() {
	gives 1 fatscan venv --on "$1"
	fits 80 24
	says FAILS "${@:2}"
}

# The loader, given every folder that torch would have loaded from, finds the same fault in the same file.
loader_agrees() {
	local cause folders
	cause=$(query '.summary.answers[0].causes[0] | .paths[0], (.link | .symbol // .need)' venv --on "$1")
	folders=$(find "$PWD/$site"/{torch/lib,nvidia} -type d -name lib -printf '%p:')
	# This is what ldd -r runs, but for the cache, through which a CUDA of the system's would stand in.
	LD_TRACE_LOADED_OBJECTS=1 LD_WARN=yes LD_BIND_NOW=yes /usr/bin/ld.so --inhibit-cache --library-path "$folders" "${cause% *}" 2>&1 |
		grep -E 'undefined symbol|not found' | grep -qF -- "${cause#* }"
}

@test "torch 2.5.1 fails beside a library that is too old, or the wrong torchvision" {
	for swap in nvidia-nvjitlink-cu12==12.1.105 nvidia-nccl-cu12==2.18.1 nvidia-cudnn-cu12==8.9.2.26 torchvision==0.23.0; do
		copy_environment torch-2.5
		pip_in_venv install --no-deps "$swap"
		breaks a100@550 "${swap/==/ }"
		loader_agrees a100@550
	done
}

@test "torch fails without a library that it needs" {
	for missing in torch-2.5:nvidia-cublas-cu12:libcublas torch-2.5:nvidia-cuda-cupti-cu12:libcupti torch-2.15:nvidia-cublas:libcublas; do
		IFS=: read -r name package library <<<"$missing"
		copy_environment "$name"
		pip_in_venv uninstall -y "$package"
		breaks h100@595 "$library" "cannot open shared object file"
		loader_agrees h100@595
	done
}

@test "torch 2.5.1 fails when an old nvJitLink is only on LD_LIBRARY_PATH" {
	mkdir old && bsdtar -xf "$(wheel nvidia-nvjitlink-cu12==12.1.105)" -C old
	gives 1 fatscan "$(environment torch-2.5)" --on a100@550 --env "LD_LIBRARY_PATH=$PWD/old/nvidia/nvjitlink/lib"
	says __nvJitLinkComplete_12_4 LD_LIBRARY_PATH
	LD_LIBRARY_PATH=$PWD/old/nvidia/nvjitlink/lib ldd -r "$(environment torch-2.5)"/lib/*/site-packages/nvidia/cusparse/lib/libcusparse.so.12 2>&1 |
		grep -q "undefined symbol: __nvJitLinkComplete_12_4"
}

@test "ctranslate2 4.4.0 beside cuDNN 9 is limited" {
	mkdir site
	for spec in ctranslate2==4.4.0 nvidia-cudnn-cu12==9.10.2.21 nvidia-cublas-cu12==12.8.4.1; do bsdtar -xf "$(wheel $spec)" -C site; done
	gives 0 fatscan site --on a100@570
	says LIMITED libcudnn_
}

@test "the torch wheel by itself says what it needs" {
	mkdir unpacked && bsdtar -xf "$(wheel torch==2.5.1)" -C unpacked
	for input in "$(wheel torch==2.5.1)" unpacked; do
		gives 0 fatscan "$input" --on a100@550
		says Needs libcublas.so.12
	done
}

@test "a driver function raises sgl-kernel's floor, and triton's ptxas limits it" {
	gives 1 fatscan "$(wheel sgl-kernel==0.2.7)" --on a100@535
	says cuGreenCtx
	gives 1 fatscan check --min-driver 525 "$(wheel sgl-kernel==0.2.7)"
	says cuGreenCtx
	is "$(answers "$(wheel triton==3.1.0)" --on b200@580 --on a100@470 --on a100@550)" "limited limited loads"
}

@test "Windows wheels with import libraries are read whole" {
	gives 0 fatscan "$(wheel numpy==2.1.3 3.12 win)"
	gives 0 fatscan "$(wheel nvidia-cublas-cu12==12.4.5.8 3.12 win)" --on a100@550
}

@test "a real SIF gives what unsquashfs gives" {
	mkdir -p root/opt && cp -r "$(tree cucim-21.10)" "$(tree bitsandbytes)"/* root/opt
	bsdtar -cf layer.tar -C root .
	umoci init --layout oci && umoci new --image oci:t && umoci raw add-layer --image oci:t layer.tar
	umoci config --image oci:t --config.env CUDA_DISABLE_PTX_JIT=1
	PATH=$(tree_of_tool apptainer)/bin:$PATH APPTAINER_CACHEDIR=$PWD/cache APPTAINER_TMPDIR=$PWD apptainer -q build image.sif oci:oci
	unsquashfs -q -n -d unpacked -o "$(LC_ALL=C grep -aobm 1 hsqs image.sif | head -n 1 | cut -d : -f 1)" image.sif
	inventory unpacked >expected
	grep -q . expected
	inventory image.sif | cmp expected
	is "$(query '.root_file_systems[0] | tostring | contains("CUDA_DISABLE_PTX_JIT")' image.sif)" true
}
