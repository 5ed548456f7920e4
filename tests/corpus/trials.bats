#!/usr/bin/env bats
# Real installations whose fate is known: from an H100 (testdata/hardware/trials.tsv), or from their import.

load helper

BASE="torch==2.11.0 torchvision==0.26.0 torchaudio==2.11.0 jax[cuda13]==0.11.2 cupy-cuda13x==14.2.0 numba-cuda==0.30.4 numpy==2.5.2"

# install "SPEC..." ["THEN..." [PYTHON [DATE]]]
install() {
	scratch
	"$ROOT/scripts/make-installation" env pip "${3:-3.12}" linux "${4:--}" "$1" "${2:--}"
}

# What the first screen says of each chosen package whose name has this in it: "loads", "limited", "processor-only"...
fate_of() {
	query "[.summary.chosen[] | select(.name | test(\"^$1(-|$)\"; \"i\")) | if .processor_only then \"processor-only\" else .answers[0].answer end] | unique[]" env "${@:2}"
}

@test "what worked on the H100 loads, and what failed there does not" {
	ldconfig -p | grep -q libcudart.so.13 || skip "the trials had the CUDA 13 toolkit on the system"
	: >"$BATS_TEST_TMPDIR/wrong"
	while IFS=$'\t' read -r package installed variable really happened; do
		# Only --run can see a fault in Python code.
		[[ $package != \#* && $package != package && $happened != *row_stack* ]] || continue
		install "$BASE" "$installed" </dev/null
		options=(--on h100@580.178.04 --system /)
		[[ $variable == - ]] || options+=(--env "$variable")
		fate=$(fate_of "$package" "${options[@]}")
		[[ $really:$fate =~ ^(works:(loads|limited)|fails:.*(fails|limited|processor-only).*)$ ]] ||
			echo "$package $installed $variable $really, but $fate" >>"$BATS_TEST_TMPDIR/wrong"
	done <"$ROOT/testdata/hardware/trials.tsv"
	is "$(cat "$BATS_TEST_TMPDIR/wrong")" ""
}

@test "without the driver's compiler, torch's FFT is blamed on cuFFT" {
	install torch==2.11.0
	gives 1 fatscan env --on h100@580 --env CUDA_DISABLE_PTX_JIT=1 --strict
	says LIMITED cufft
	never_says cudnn
}

@test "a vendored runtime under another name is not the one that a module needs" {
	install torch==2.11.0 torchvision==0.25.0
	is "$(fate_of torchvision --on h100@580 --system none)" fails
}

@test "a module that its package guards, a library that it opens first, and one that it never maps fail nothing" {
	install "torch==2.8.0 numpy" torchao==0.9.0
	gives 0 fatscan env --on h100@580 --system none
	install faiss-gpu-cu12==1.12.0
	gives 0 fatscan env --on a100@580 --system none
	install "cupy-cuda12x[ctk]==14.0.1"
	uv pip install -p env --target system --no-deps nvidia-nccl-cu13
	gives 0 fatscan env --on h100@580 --system none --env "LD_LIBRARY_PATH=$PWD/system/nvidia/nccl/lib"
}

@test "vLLM does not fail for a dependency that it uses on other GPUs" {
	install vllm==0.25.1
	gives 0 fatscan env --on={a100,h100,rtx5090}@595
}

@test "TensorFlow 2.12 does not load until it has all of its libraries" {
	install "tensorflow==2.12.0 nvidia-cuda-runtime-cu11 nvidia-cublas-cu11 nvidia-cudnn-cu11==8.6.0.163" - 3.10
	path=$(printf '%s:' "$PWD"/env/lib/*/site-packages/nvidia/*/lib)
	gives 1 fatscan env --on a100@550 --system none --env "LD_LIBRARY_PATH=${path%:}"
	says libcufft
}
