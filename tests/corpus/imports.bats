#!/usr/bin/env bats
# Will it import? Real installations, crossed with other releases and older libraries, against the real Python.

load helper

EXTENSIONS=(torchvision=={0.20.1,0.21.0,0.23.0} torchaudio=={2.5.1,2.6.0,2.8.0} xformers=={0.0.28.post3,0.0.29.post3,0.0.32.post2})
OLD_LIBRARIES=(nvidia-{nvjitlink-cu12==12.1.105,nccl-cu12==2.18.1,cuda-runtime-cu12==12.1.105,cuda-cupti-cu12==12.1.105,cublas-cu12==12.1.3.1}
	nvidia-{cusparse-cu12==12.1.0.106,cufft-cu12==11.0.2.54,cuda-nvrtc-cu12==12.1.105,cudnn-cu12==9.1.0.70})

# Some extensions catch the error of their own import, so their libraries are loaded by name.
LOAD_TORCH='
import glob, torch
site = torch.__path__[0] + "/.."
for pattern in ("torchvision/_C.so", "torchaudio/lib/libtorchaudio.so", "xformers/_C.so"):
    for path in glob.glob(f"{site}/{pattern}"):
        torch.ops.load_library(path)
'

# compare NAME STATEMENT [LD_LIBRARY_PATH]: fatscan fails ./env exactly if Python does.
compare() {
	local really=loads said=loads
	LD_LIBRARY_PATH=${3:-} env/bin/python -c "$2" >python.log 2>&1 || really=fails
	fatscan env --on a100@580 --system / --env "LD_LIBRARY_PATH=${3:-}" >screen 2>&1 || said=fails
	echo "$really $said" >>"$BATS_TEST_TMPDIR/results"
	[[ $really == "$said" ]] || { echo "$1 $really, but fatscan says that it $said" && tail -n 2 python.log && head screen; }
}

compare_with_old_libraries() {
	local spec
	for spec in "${OLD_LIBRARIES[@]}"; do
		[[ -d $CORPUS/old/$spec ]] || uv pip install --no-deps --target "$CORPUS/old/$spec" "$spec"
		compare "$1 with $spec" "$2" "$(echo "$CORPUS/old/$spec"/nvidia/*/lib)"
	done
}

# all_agree COUNT
all_agree() {
	sort "$BATS_TEST_TMPDIR/results" | uniq -c | sed 's/^ */# really, said: /' >&3
	is "$(grep -cE '^(loads loads|fails fails)$' "$BATS_TEST_TMPDIR/results")" "$1"
}

@test "three releases of torch, with each extension and each older library" {
	for torch in 2.5.1 2.6.0 2.8.0; do
		scratch
		"$ROOT/scripts/make-installation" env pip 3.12 linux - "torch==$torch numpy"
		compare "torch $torch" "$LOAD_TORCH"
		compare_with_old_libraries "torch $torch" "$LOAD_TORCH"
		for spec in "${EXTENSIONS[@]}"; do
			uv pip install -p env --no-deps "$spec"
			compare "torch $torch with $spec" "$LOAD_TORCH"
			uv pip uninstall -p env "${spec%==*}"
		done
	done
	all_agree 57
}

@test "two conda environments, with each older library and with pip's extensions" {
	scratch
	"$ROOT/scripts/make-installation" env conda 3.12 linux - "cupy=13.6.0 cuda-version=12.9" - 12.9
	compare_with_old_libraries "conda's CuPy" 'from cupy_backends.cuda.libs import cublas, cusolver, cusparse'
	scratch
	"$ROOT/scripts/make-installation" env conda 3.11 linux - "pytorch=2.5.1=cuda* numpy" - 12.9
	compare "conda's torch" "$LOAD_TORCH"
	compare_with_old_libraries "conda's torch" "$LOAD_TORCH"
	for spec in torchvision=={0.20.1,0.23.0} torchaudio=={2.6.0,2.8.0}; do
		uv pip install -p env/bin/python --no-deps "$spec"
		compare "conda's torch with $spec" "$LOAD_TORCH"
		uv pip uninstall -p env/bin/python "${spec%==*}"
	done
	all_agree 23
}
