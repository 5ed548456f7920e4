#!/usr/bin/env bats
# What the loader does not see: libraries that are opened later, builds without CUDA, and code that is made at run time.

load helper

SITE=venv/lib/python3.12/site-packages
KNOWN=(--on a100@550 --system none)

# opens NAME...: C source that imports dlopen() and holds those names.
opens() {
	echo '#include <dlfcn.h>'
	printf 'const char *const names[] = {%s}; void *open_it(int i) { return dlopen(names[i], RTLD_NOW); }\n' "$(printf '"%s",' "$@")"
}

# add_engine WORDS C-SOURCE [CC-ARGUMENT...]
add_engine() {
	make_cuda $SITE/engine/_engine.so "$1" "$2 $(defines PyInit__engine)" "${@:3}"
	record_wheel $SITE engine 4.0 engine "${REQUIRES[@]}"
}

# add_library PACKAGE VERSION FILE [SYMBOL]
add_library() {
	local folder=nvidia/${1//-/_}/lib
	make_nvidia "$SITE/$folder/$3" "${4:-some_function}"
	record_wheel $SITE "$1" "$2" "$folder"
}

add_torch() {
	make_cuda $SITE/torch/lib/libtorch_cpu.so "" "$(defines "${2:-_ZN3c103oldEv}")"
	[[ $1 == cpu ]] || make_cuda $SITE/torch/lib/libtorch_cuda.so sm_80
	record_wheel $SITE torch 2.2.1 torch
}

@test "a library that is opened later is a condition, or a failure if it is missing, of another major or out of reach" {
	add_engine sm_80 "$(opens libcublas.so.12)"
	gives 0 fatscan venv --on a100@550
	says LOADS "if the machine has CUDA 12's cuBLAS"
	is "$(answers venv "${KNOWN[@]}") $(reasons venv "${KNOWN[@]}")" "fails library-missing"
	add_library nvidia-cublas 13.1.0.3 libcublas.so.13
	is "$(answers venv "${KNOWN[@]}") $(reasons venv "${KNOWN[@]}")" "fails library-major"
	add_library nvidia-cublas-cu12 12.8.4.1 libcublas.so.12
	is "$(reasons venv "${KNOWN[@]}")" library-out-of-reach
	is "$(answers venv "${KNOWN[@]}" --env "LD_LIBRARY_PATH=$PWD/$SITE/nvidia/nvidia_cublas_cu12/lib")" loads
}

@test "any major that is named will do, a lesser library is only a note, and another user of the GPU makes it a limit" {
	add_library nvidia-cublas-cu11 11.11.3.6 libcublas.so.11
	add_engine sm_80 "$(opens libcublas.so.11 libcublas.so.12 libnccl.so.2)" "$(runpath @/../nvidia/nvidia_cublas_cu11/lib)"
	is "$(answers venv "${KNOWN[@]}")" loads
	add_engine sm_80 "$(opens libcudnn.so.9)"
	add_torch cuda
	is "$(answers venv "${KNOWN[@]}")" limited
}

@test "an entry function's name asks for the library of the newest toolkit that built the file" {
	add_engine "toolkit=12.3 sm_80 | toolkit=13.0 sm_80" "$(opens cublasCreate_v2)"
	is "$(query '.summary.answers[0].causes[0].link.need' venv --on a100@580 --system none)" libcublas.so.13
}

@test "a library whose symbols are imported, though it is not among the needs, must be there too" {
	make_nvidia build/libcublas.so.11 cublasCreate_v2
	add_engine sm_80 "$(calls cublasCreate_v2)" build/libcublas.so.11
	patchelf --remove-needed libcublas.so.11 $SITE/engine/_engine.so
	gives 1 fatscan venv "${KNOWN[@]}"
	says libcublas.so.11
}

@test "a library that the import needs fails a package, and one that a side program or a module for absent torch needs does not" {
	make_nvidia build/libcufft.so.11 plan && make_cuda build/libc10.so ""
	mkdir -p $SITE/engine/bin && cc -o $SITE/engine/bin/tests -x c - -x none -Wl,--no-as-needed build/libcufft.so.11 <<<"int main(void) { return 0; }"
	make_cuda $SITE/engine/_for_torch.so "padding=9000 sm_80" "$(defines PyInit__for_torch)" build/libc10.so
	add_engine sm_80 ""
	is "$(answers venv "${KNOWN[@]}")" loads
	make_cuda $SITE/engine/_fft.so "" "$(defines PyInit__fft)" build/libcufft.so.11
	echo 'from . import _fft' >$SITE/engine/__init__.py
	add_engine sm_80 ""
	is "$(answers venv "${KNOWN[@]}")" fails
}

@test "a module beside kernels that lacks a part of the toolkit is a limit, and one that lacks cuDNN is not" {
	make_nvidia build/libcudnn.so.9 net && make_nvidia build/libcufft.so.11 plan
	make_cuda $SITE/engine/_nets.so "" "$(defines PyInit__nets)" build/libcudnn.so.9
	add_engine sm_80 ""
	is "$(answers venv "${KNOWN[@]}")" loads
	make_cuda $SITE/engine/_fft.so "" "$(defines PyInit__fft)" build/libcufft.so.11
	add_engine sm_80 ""
	is "$(answers venv "${KNOWN[@]}") $(reasons venv "${KNOWN[@]}")" "limited library-missing"
	gives 0 fatscan venv --on a100@550
	says LOADS "if the machine has CUDA 12's cuFFT"
}

@test "Python source opens a library by its folder's name, and not by a sentence that mentions it" {
	add_library nvidia-cufft-cu12 11.3 libcufft.so.11
	mkdir $SITE/engine && echo 'ctypes.CDLL(path); print("cufft version")' >$SITE/engine/__init__.py
	add_engine sm_80 "" $SITE/nvidia/*/lib/libcufft.so.11
	is "$(reasons venv "${KNOWN[@]}")" library-out-of-reach
	echo 'ctypes.CDLL(find("cufft"))' >$SITE/engine/__init__.py
	is "$(answers venv "${KNOWN[@]}")" loads
}

@test "where all of its kernels are for an absent torch, a package fails through its largest module" {
	make_nvidia build/libcudnn.so.9 net && make_cuda build/libc10.so ""
	make_cuda $SITE/engine/_for_torch.so sm_80 "$(defines PyInit__for_torch)" build/libc10.so
	cc -o $SITE/engine/bench -x c - -x none -Wl,--no-as-needed build/libcudnn.so.9 <<<"char large[99999] = { 1 }; int main(void) { return 0; }"
	add_engine "" "" build/libcudnn.so.9
	gives 1 fatscan venv "${KNOWN[@]}"
	says "_engine.so needs libcudnn.so.9"
}

@test "of a package's builds for each torch, the one for this torch counts" {
	add_torch cuda
	for build in 2.0.0:_ZN3c104goneEv 2.2.1:_ZN3c103oldEv; do
		make_cuda build/libtorch_cpu.so "" "$(defines "${build#*:}")"
		make_cuda "$SITE/graphs/libops_${build%:*}.so" "" "$(calls "${build#*:}")" build/libtorch_cpu.so
	done
	make_cuda $SITE/graphs/libgraphs.so sm_80
	record_wheel $SITE graphs 2.1 graphs
	is "$(answers venv "${KNOWN[@]}")" loads
	rm $SITE/graphs/libops_2.2.1.so && record_wheel $SITE graphs 2.1 graphs
	is "$(reasons venv "${KNOWN[@]}")" torch-mismatch
}

@test "a torch without CUDA fails, or is a limit beside another user of the GPU" {
	add_torch cpu
	gives 1 fatscan venv --on a100@550
	says "torch 2.2.1 cannot use the GPU" "Torch not compiled with CUDA enabled"
	add_engine sm_80 ""
	is "$(answers venv --on a100@550) $(reasons venv --on a100@550)" "limited processor-only"
}

@test "a build without CUDA of a package that the catalog knows is named, also behind a package that only pins it" {
	make_cuda $SITE/tensorflow/_core.so "" "$(defines PyInit__core)"
	record_wheel $SITE unheard-of 2.11.0 tensorflow
	gives 0 fatscan venv --on a100@550
	says "Nothing here can use the GPU"
	mkdir $SITE/empty && record_wheel $SITE tensorflow 2.11.0 empty unheard-of==2.11.0
	gives 1 fatscan venv --on a100@550
	says "tensorflow 2.11.0 cannot use the GPU"
}

@test "PTX that NVRTC makes at run time fails on an older driver, unless the program can ask for SASS" {
	local nvrtc=$SITE/nvidia/cuda_nvrtc/lib/libnvrtc.so.12
	echo "libnvrtc.so.12 { global: *; };" >version.map
	make_cuda $nvrtc "" "$(defines nvrtcGetPTX nvrtcGetCUBIN) const char release[] = \"Cuda compilation tools, release 12.6, V\";" -Wl,--version-script,version.map
	record_wheel $SITE nvidia-cuda-nvrtc-cu12 12.6.77 nvidia/cuda_nvrtc
	add_engine "" "$(calls nvrtcGetPTX)" $nvrtc "$(runpath @/../nvidia/cuda_nvrtc/lib)"
	is "$(answers venv --on t4@550 --on t4@560)" "fails loads"
	gives 1 fatscan venv --on t4@550
	says "engine 4.0 compiles its GPU code as it runs" "(222)" "driver 560 or newer"
	add_engine "" "$(calls nvrtcGetPTX nvrtcGetCUBIN)" $nvrtc "$(runpath @/../nvidia/cuda_nvrtc/lib)"
	is "$(answers venv --on t4@550)" loads
}

@test "a cuDNN older than the build's is a limit" {
	REQUIRES=('nvidia-cudnn-cu12==9.3.0.75; extra == "and-cuda"')
	for case in 9.1.0.70:limited 9.3.0.75:loads; do
		rm -rf venv
		make_nvidia $SITE/nvidia/nvidia_cudnn_cu12/lib/libcudnn_ops.so.9 part
		add_library nvidia-cudnn-cu12 "${case%:*}" libcudnn.so.9
		add_engine sm_80 "" $SITE/nvidia/*/lib/libcudnn.so.9 "$(rpath @/../nvidia/nvidia_cudnn_cu12/lib)"
		is "$(answers venv "${KNOWN[@]}")" "${case#*:}"
	done
}

@test "the imports of a Windows module are judged" {
	put "$RECREATED/demo.dll" venv/Lib/site-packages/engine/_engine.pyd
	record_wheel venv/Lib/site-packages engine 4.0 engine
	gives 0 fatscan venv --on a100@550
	says "on Windows; if the machine has CUDA 12's runtime"
	gives 1 fatscan venv "${KNOWN[@]}"
	says "DLL load failed: cudart64_12.dll"
}

@test "a conda package that only constrains CUDA is at most a limit, and a sysroot gets no answer of its own" {
	make_nvidia build/libcudart.so.12 start
	make_cuda env/lib/libcomms.so sm_80 "" build/libcudart.so.12
	mkdir -p env/conda-meta env/sysroot/{usr/lib,etc} && make_cuda env/sysroot/usr/lib/libc.so.6 ""
	for case in "depends:fails fails" "constrains:loads limited"; do
		jq -n "{name: \"comms\", version: \"1\", ${case%:*}: [\"cuda-cudart\"], files: [\"lib/libcomms.so\"]}" >env/conda-meta/comms-1-0.json
		is "$(answers env "${KNOWN[@]}" --on v100@535)" "${case#*:}"
	done
	make_cuda env/lib/libapp.so sm_70
	gives 0 fatscan env --on v100@535
	never_says sysroot LIMITED
}

@test "a missing library that no release brings still gets a fix" {
	make_nvidia build/libcublas.so.12 multiply
	make_cuda app/libapp.so sm_80 "" build/libcublas.so.12
	gives 1 fatscan app "${KNOWN[@]}"
	says "install the toolkit of CUDA 12 on the machine"
}
