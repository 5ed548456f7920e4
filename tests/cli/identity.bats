#!/usr/bin/env bats
# Which file a pin means, and that no line of a list is passed over.

load helper

TORCHS=https://download.pytorch.org/whl

# judged TARGET LINE...: the answer and first reason for a list of those lines.
judged() {
	printf '%s\n' "${@:2}" >pins.txt
	query '.summary.answers[0] | .answer, .causes[0].reason // empty' pins.txt --on "$1"
}

@test "a line that would install something is named or refused, however pip lets it be written" {
	for line in https://example.org/kern-2.8.3-cp312-cp312-linux_x86_64.whl git+https://example.org/kern.git@v1 ./wheels/kern-1.0-py3-none-any.whl \
		kern@git+https://example.org/a.git '--editable git+https://example.org/a.git#egg=kern' '-e ../kern' 'kern (==1.0)' 'kern==1.0	# tab'; do
		is "$line $(judged a100@550 torch==2.7.1 "$line")" "$line unknown no-record"
		gives 3 fatscan pins.txt --on a100@550
		says kern
	done
	for line in '--requirement more.txt' -rmore.txt 'vllm  # serving' 'vllm; sys_platform == "linux"' 'vllm > 0.11'; do
		printf '%s\n' torch==2.7.1 "$line" >pins.txt
		gives 3 fatscan pins.txt --on a100@550
		says "line 2"
	done
}

@test "a password in a list is in no output" {
	printf '%s\n' '--extra-index-url https://someone:s3cret@example.org/simple' torch==2.8.0 '-e git+https://someone:s3cret@example.org/r.git' \
		'kern @ https://someone:s3cret@example.org/kern-1.0-py3-none-any.whl' >pins.txt
	for format in text markdown html json; do
		gives 3 fatscan pins.txt --on a100@550 -v --format $format
		never_says s3cret
	done
}

@test "a hash decides which file it is, and without one the index does" {
	own=$(zstd -dc "$ROOT/data/catalog.jsonl.zst" | jq -rs 'map(select(.name == "triton" and .version == "3.1.0" and .format == "wheel"))[0].hashes[0]')
	mirror='--index-url https://example.org/simple'
	is "$(judged a100@550 "$mirror" "triton==3.1.0 --hash=sha256:$own$(printf '0%.0s' {1..48})")" loads
	is "$(judged a100@550 "triton==3.1.0 --hash=sha256:$(printf '0%.0s' {1..64})")" "unknown no-record"
	is "$(judged a100@550 "$mirror" triton==3.1.0)" "unknown no-record"
	is "$(judged a100@550 '--extra-index-url https://example.org/llama/whl/cpu' torch==2.7.1)" "unknown no-record"
	for build in cpu rocm6.3 xpu test/cpu; do
		is "$build $(judged a100@550 "--index-url $TORCHS/$build" torch==2.7.1)" "$build fails processor-only"
	done
}

@test "PyTorch's own builds are judged by its word, and are a fix that is not called tried" {
	is "$(judged rtx5090@575 torch==2.6.0+cu124), $(judged rtx5090@575 torch==2.7.1+cu128)" "fails no-image, loads"
	gives 0 fatscan pins.txt --on rtx5090@575
	says "PyTorch's word"
	is "$(judged rtx5090@575 "--index-url $TORCHS/cu128" torch==2.7.1)" loads
	is "$(judged a100@580 torch==2.7.1+cu999)" "unknown no-record"
	echo torch==2.14.0 >pins.txt
	gives 1 fatscan pins.txt --on a100@570
	says "Try: pip install torch==2.14.0+cu126 --index-url $TORCHS/cu126"
}

@test "torchvision fails beside a torch for another CUDA, and is limited without CUDA" {
	is "$(judged a100@570 torch==2.5.1 torchvision==0.20.1+cu118)" "fails other-cuda-than-torch"
	is "$(judged a100@570 torch==2.5.1+cu118 torchvision==0.20.1+cu118)" loads
	is "$(judged a100@570 torch==2.5.1 torchvision==0.20.1+cpu)" "limited processor-only"
}

@test "the table of PyTorch's builds agrees with each wheel of PyPI's that it has a row for" {
	compared=0
	while read -r version cuda; do
		row=$(awk -F'\t' -v minor="$(cut -d. -f2 <<<"$version")" -v build="cu${cuda/./}" '$2 == build && $3 == "linux-x86-64" {
			n = split($1, ends, /[.-]/); if (ends[1] == 2 && minor >= ends[2] && minor <= ends[n]) print $4 }' "$ROOT/data/torch-builds.tsv")
		[[ -n $row ]] || continue
		echo "torch==$version" >pins.txt
		own=$(query '[.files[] | select(.path | endswith("/libtorch_cuda.so")).containers | max_by(.repeats // 0).images[] | .arch | capture("(?<n>[0-9]+)").n | tonumber] | unique[]' pins.txt --on h100)
		is "$version $own" "$version $(tr -d . <<<"${row//+PTX/}")"
		compared=$((compared + 1))
	done < <(zstd -dc "$ROOT/data/catalog.jsonl.zst" | jq -r 'select(.name == "torch" and .platform == "linux-x86-64" and (.version | test("^2[.][0-9]+[.]0$"))) |
		"\(.version) \(.requires[] | capture("^(nvidia-cuda-runtime-cu1.|cuda-toolkit.*) ?[(]?==(?<v>[0-9]+[.][0-9]+)").v)"')
	((compared >= 10))
}

@test "an ordinary freeze is answered offline, and what is left is named after what is known" {
	is "$(judged a100@570 torch==2.8.0 numpy==1.26.1 filelock==3.9.0 Jinja2==3.1.2 requests==2.31.0)" loads
	gives 0 fatscan pins.txt --on a100@570 -v
	says "taken to be alike"
	echo our-kernels==1.0 >>pins.txt
	gives 3 fatscan pins.txt --on a100@570
	says "torch 2.8.0 and" "more load; our-kernels 1.0 was not read"
}

@test "a report's own lines are pins, however they are padded or marked up" {
	machine=('GPU models and configuration: GPU 0: NVIDIA GeForce RTX 5090' 'Nvidia driver version: 575.57.08')
	for line in 'PyTorch version: 2.6.0+cu124' 'PyTorch version              : 2.6.0+cu124' '- PyTorch version (GPU?): 2.6.0+cu124 (True)' \
		'- **PyTorch Version:** 2.6.0+cu124' 'The current PyTorch install supports CUDA capabilities sm_50 sm_60 sm_70 sm_80 sm_90.'; do
		printf '%s\r\n' "$line" "${machine[@]}" >report
		is "$line $(answers report) $(reasons report | cut -d" " -f1)" "$line fails no-image"
	done
	printf '%s\n' 'CuPy Version                 : 13.6.0' 'CUDA Build Version           : 13000' >report
	is "$(answers report --on a100@550)" fails
	printf '%s\n' 'PyTorch version: 2.7.1' 'CUDA used to build PyTorch: 11.8' >report
	is "$(answers report --on a100@550)" unknown
	printf '%s\n' 'PyTorch version: 2.8.0+cpu' 'OS: Microsoft Windows 11' 'Python version: 3.12.3' >report
	gives 1 fatscan report --on rtx4090@580
	says "$TORCHS/cu1"
	never_says Run:
}

@test "a report in columns is read, and its error is never passed over" {
	printf '%s\n' 'OS         Windows-10-10.0.19045-SP0' 'Python     3.11.6' 'torch        ✅ 2.1.1+cu121>=1.8.0' 'torchvision  ✅ 0.16.1>=0.9.0' >report
	is "$(answers report --on rtx3060@550) $(reasons report --on rtx3060@550)" "limited processor-only"
	printf '%s\n' 'PyTorch    2.5.1+cu124' 'ourkernels 1.0' 'detector   0.2.1' >report
	gives 3 fatscan report --on a100@550
	says "detector 0.2.1"
	printf '%s\n' 'PyTorch version: 2.9.0+cu128' 'RuntimeError: CUDA error: no kernel image is available for execution on the device' >report
	is "$(reasons report --on h100@570), $(reasons report --on gtx1080ti@570)" "error-not-explained, no-image"
	printf '%s\n' 'jax:    0.6.0' 'jaxlib: 0.6.0' >report
	is "$(answers report --on a100@550)" unknown
	printf '%s\n' 'PyTorch version: 2.5.1+cu124' 'GPU 0： Tesla P100-PCIE-16GB' 'Nvidia driver version: 410.104' >report
	is "$(query '.targets[].gpu' report)" P100
}

@test "CuPy for the other CUDA comes with that CUDA's libraries, and a build that predates the GPU is no fix" {
	echo cupy-cuda13x==13.6.0 >pins.txt
	gives 1 fatscan pins.txt --on a100@550
	says "pip uninstall -y cupy-cuda13x && pip install cupy-cuda12x==" nvidia-cufft-cu12==
	printf '%s\n' 'OS: nt' 'PyTorch Version: 2.6.0+cu126' >report
	gives 1 fatscan report --on rtx5070
	says "$TORCHS/cu128"
}

@test "a lock's or an environment's project is changed by its own tool" {
	site=project/.venv/lib/python3.12/site-packages
	make_cuda new/solver/_core.so "sm_80 sm_90 sm_120" "$(defines PyInit__core)" && pack_wheel wheels solver 2.0 new
	make_cuda $site/solver/_core.so "sm_70 sm_80" "$(defines PyInit__core)" && record_wheel $site solver 1.0 solver
	echo 'home = /usr/bin' >project/.venv/pyvenv.cfg
	fatscan catalog wheels/*.whl >own.jsonl
	for case in "uv.lock:uv add --project" "poetry.lock:poetry add --directory"; do
		touch "project/${case%%:*}"
		gives 1 fatscan project/.venv --on rtx5090@595 --catalog own.jsonl
		says Run: "${case#*:} $(realpath project) solver==2.0"
		rm project/*.lock
	done
}

@test "versions does not deny what it has not read, and takes jax and cupy for their GPU packages" {
	gives 3 fatscan versions xformers --on gh200@580
	never_says "No release"
	gives 0 fatscan versions cupy --on a100@550
	says cupy-cuda12x
	gives 0 fatscan versions jax --on a100@550
	says 'jax[cuda12]=='
}

@test "a record keeps the libraries that its files need, and a pin comes before a range however deep it lies" {
	make_cuda tree/io.libs/libzip-0d65387f.so.1 ""
	make_cuda tree/io/libio.so "" "$(printf 'char pad[99999] = { 1 };')" tree/io.libs/* "$(runpath @/../io.libs)"
	cp -r tree built && pack_wheel wheels io 1.0 tree
	make_cuda tree/frame/_core.so sm_80 "$(defines PyInit__core)" built/io/libio.so "$(runpath @/../io)" && pack_wheel wheels frame 1.0 tree io==1.0
	make_cuda tree/app/_core.so sm_80 "$(defines PyInit__core)" && pack_wheel wheels app 1.0 tree 'io>=1' frame==1.0
	make_cuda tree/io/other.so "" && pack_wheel wheels io 2.0 tree
	fatscan catalog wheels | fatscan catalog --compact - >own.jsonl
	echo app==1.0 >pins.txt
	is "$(answers pins.txt --catalog own.jsonl --on a100@550 --system none)" loads
}

@test "a conda command names no packages that rule each other out" {
	printf '%s\n' '# packages in environment at /opt/env:' '# Name Version Build Channel' 'python 3.12.3 h0_0 conda-forge' 'cuda-version 12.9 h4f385c5_3 conda-forge' \
		'cuda-nvrtc 12.9.86 hecca717_1 conda-forge' 'libcufft 11.4.1.4 hecca717_1 conda-forge' 'openmm 8.6.0 py312h5a97af1_0 conda-forge' >pins.txt
	gives 1 fatscan pins.txt --on a100@535
	says cuda-version=12.2 openmm=8.2.0=py312h8342fd8_0
}

@test "a conda package that only constrains CUDA has plug-ins, unless Python imports them" {
	make_cuda env/lib/python3.12/site-packages/app/_core.so sm_80 "$(defines PyInit__core)"
	for case in loads:other fails:PyInit_side; do
		make_cuda env/lib/python3.12/site-packages/side/side.so sm_90 "$(defines "${case#*:}")"
		jq -n '{name: "app", version: "1", depends: ["cuda-version"], files: ["lib/python3.12/site-packages/app/_core.so"]}' | put /dev/stdin env/conda-meta/app-1-0.json
		jq -n '{name: "side", version: "1", constrains: ["cuda-version >=12"], files: ["lib/python3.12/site-packages/side/side.so"]}' >env/conda-meta/side-1-0.json
		is "$(answers env --on a100@550)" "${case%:*}"
	done
}

@test "conda's shared runtime is found by its record, and cuSPARSELt is no limit on a GPU that it was not made for" {
	gives 0 fatscan versions llama.cpp --on l4@550
	never_says "if the machine has"
	is "$(judged t4@550 torch==2.5.1), $(judged t4@550 torch==2.10.0)" "loads, loads"
}

@test "what an experiment showed of one library says nothing of another whose name starts alike" {
	site=venv/lib/python3.12/site-packages
	make_cuda elsewhere/libsox.so ""
	make_cuda $site/torchaudio/lib/libtorchaudio.so sm_80
	make_cuda $site/torchaudio/lib/libtorchaudio_sox.so "" "" elsewhere/libsox.so
	record_wheel $site torchaudio 2.5.1 torchaudio
	is "$(answers venv --on a100@550 --system none)" loads
	rm $site/torchaudio/lib/libtorchaudio.so
	is "$(answers venv --on a100@550 --system none)" fails
}
