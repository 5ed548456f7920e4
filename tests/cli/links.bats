#!/usr/bin/env bats
# Will it import? Libraries, symbols, driver functions and run-time compilers, on small libraries that are built here.

load helper

SITE=venv/lib/python3.12/site-packages
CHECK_FAIL=_ZN3c106detail14torchCheckFailEPKcS2_jRKSs
CHECK_FAIL_CXX11=_ZN3c106detail14torchCheckFailEPKcS2_jRKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE

# An application that uses cuBLAS and nvJitLink 12.4, installed with both.
make_venv() {
	make_nvidia $SITE/nvidia/cublas/libcublas.so.12 cublasCreate_v2
	make_nvidia $SITE/nvidia/nvjitlink/libnvJitLink.so.12 __nvJitLinkComplete_12_{1,4}
	make_cuda $SITE/app/core.so sm_80 "$(calls cublasCreate_v2 __nvJitLinkComplete_12_4)" $SITE/nvidia/*/*.so.12 \
		"$(runpath @/../nvidia/cublas:@/../nvidia/nvjitlink)"
	record_wheel $SITE nvidia-cublas-cu12 12.4.5.8 nvidia/cublas
	record_wheel $SITE nvidia-nvjitlink-cu12 12.4.127 nvidia/nvjitlink
	record_wheel $SITE app 1.0 app nvidia-cublas-cu12==12.4.5.8 nvidia-nvjitlink-cu12==12.4.127
}

@test "a healthy environment loads, and its CUDA is listed" {
	make_venv
	gives 0 fatscan venv --on a100@550
	says LOADS "cuBLAS 12.4.5.8"
	never_says Needs
}

@test "a library that is too old fails, as the loader confirms, with both packages and the command" {
	make_venv
	rm -r $SITE/nvidia_nvjitlink*
	make_nvidia $SITE/nvidia/nvjitlink/libnvJitLink.so.12 __nvJitLinkComplete_12_1
	record_wheel $SITE nvidia-nvjitlink-cu12 12.1.105 nvidia/nvjitlink
	gives 1 fatscan venv --on a100@550
	says "undefined symbol: __nvJitLinkComplete_12_4" "app 1.0" "nvidia-nvjitlink-cu12 12.1.105" "pip install" nvidia-nvjitlink-cu12==12.4.127
	[[ $(ldd -r $SITE/app/core.so 2>&1) == *"undefined symbol: __nvJitLinkComplete_12_4"* ]]
	gives 1 fatscan venv
	says FAILS __nvJitLinkComplete_12_4
	is "$(rules --select symbol-missing venv)" error:symbol-missing
	fatscan --json venv >saved.json || (($? == 1))
	is "$(reasons saved.json --on a100@550)" symbol-missing
	is "$(answers venv --ignore app --on a100@550)" none
	[[ $(fatscan --format html venv --on a100@550) == *__nvJitLinkComplete_12_4* ]]
}

@test "LD_LIBRARY_PATH hides the right library from a RUNPATH, but not from an RPATH" {
	make_venv
	make_nvidia toolkit/libnvJitLink.so.12 __nvJitLinkComplete_12_1
	gives 1 fatscan venv --on a100@550 --env LD_LIBRARY_PATH="$PWD/toolkit"
	says LD_LIBRARY_PATH toolkit __nvJitLinkComplete_12_4
	LD_LIBRARY_PATH=$LD_LIBRARY_PATH:$PWD/toolkit gives 0 fatscan venv --on a100@550
	STAND_IN_INIT=0 STAND_IN_GPUS=A100=80 LD_LIBRARY_PATH=$LD_LIBRARY_PATH:$PWD/toolkit gives 1 fatscan venv
	make_cuda $SITE/app/core.so sm_80 "$(calls __nvJitLinkComplete_12_4)" $SITE/nvidia/nvjitlink/*.so.12 \
		"$(rpath @/../nvidia/nvjitlink)"
	gives 0 fatscan venv --on a100@550 --env LD_LIBRARY_PATH="$PWD/toolkit"
}

@test "a required library that is missing is an error beside the others, and a condition without them" {
	make_venv
	rm -r $SITE/nvidia/cublas $SITE/nvidia_cublas*
	gives 1 fatscan venv --on a100@550
	says "libcublas.so.12: cannot open shared object file" nvidia-cublas-cu12==12.4.5.8
	rm -r $SITE/nvidia*
	gives 0 fatscan venv --on a100@550
	says "if the machine has CUDA 12's cuBLAS and nvJitLink" "from the system: libcublas.so.12"
	gives 1 fatscan venv --on a100@550 --system none
}

@test "another major of a library is a warning, and cuDNN's parts are needed too" {
	make_nvidia build/libcudnn.so.8 cudnnCreate
	make_cuda $SITE/app/core.so sm_80 "$(calls cudnnCreate)" build/libcudnn.so.8 "$(runpath @)"
	record_wheel $SITE app 1.0 app
	make_nvidia $SITE/nvidia/cudnn/libcudnn.so.9 cudnnCreate
	make_nvidia $SITE/nvidia/cudnn/libcudnn_ops.so.9 cudnnOps
	record_wheel $SITE nvidia-cudnn-cu12 9.1.0.70 nvidia/cudnn
	is "$(answers venv --on a100) $(reasons venv --on a100)" "limited library-major"
	cp build/libcudnn.so.8 $SITE/app
	gives 0 fatscan venv --on a100
	says LIMITED libcudnn_ops_infer.so.8
}

@test "NCCL's imports are checked without a version, and weak imports never are" {
	make_cuda $SITE/nvidia/nccl/libnccl.so.2 "" "$(defines ncclInit)"
	make_cuda $SITE/app/core.so sm_80 "$(calls ncclInit PyList_New) __attribute__((weak)) $(calls ncclCommRegister)" $SITE/nvidia/nccl/*.2 "$(runpath @/../nvidia/nccl)"
	is "$(answers venv --on a100)" loads
	make_cuda $SITE/app/core.so sm_80 "$(calls ncclInit ncclCommRegister)" $SITE/nvidia/nccl/*.2 "$(runpath @/../nvidia/nccl)"
	gives 1 fatscan venv --on a100
	says "undefined symbol: ncclCommRegister"
	make_cuda elsewhere/libnccl_ep.so.0 "" "$(defines ncclEpCreate)"
	make_cuda $SITE/app/core.so sm_80 "$(calls ncclInit ncclEpCreate)" $SITE/nvidia/nccl/*.2 elsewhere/*.0 "$(runpath @/../nvidia/nccl)"
	gives 0 fatscan venv --on a100
}

@test "two packages that own one library are a warning" {
	make_cuda $SITE/nvidia/nccl/libnccl.so.2 sm_80
	record_wheel $SITE nvidia-nccl-cu12 2.27.5 nvidia/nccl
	record_wheel $SITE nvidia-nccl-cu13 2.28.9 nvidia/nccl
	gives 0 fatscan venv --on a100
	says LIMITED nvidia-nccl-cu12 nvidia-nccl-cu13
	is "$(reasons venv --on a100)" library-clash
}

@test "a glibc that many machines lack is a condition, and a usual one is not" {
	for case in 17: 38:old-glibc; do
		echo "GLIBC_2.${case%:*} { global: *; };" >map
		make_cuda stub/libm.so.6 "" "$(defines newer)" -Wl,--version-script,map
		make_cuda $SITE/app/core.so sm_80 "$(calls newer)" stub/libm.so.6 && record_wheel $SITE app 1.0 app
		is "$(query '.summary.answers[0] | "\(.answer):\(.conditions[0].reason // "")"' venv --on a100)" "loads:${case#*:}"
	done
	gives 0 fatscan venv --on a100
	says "if the machine has glibc 2.38 or newer"
}

@test "what an installer's record calls source is opened only with --deep, and any other file always" {
	make_cuda $SITE/app/core.so sm_90 && make_cuda $SITE/app/listed.h sm_70 && record_wheel $SITE app 1.0 app
	make_cuda $SITE/app/unlisted.h sm_90
	names='[.files[].path | sub(".*/"; "")] | sort[]'
	is "$(query "$names" venv)" "core.so unlisted.h"
	is "$(query "$names" venv --deep)" "core.so listed.h unlisted.h"
}

@test "an extension for another torch fails, and the C++ ABI flag is named where that differs" {
	make_cuda $SITE/torch/lib/libc10.so "" "$(defines $CHECK_FAIL _ZN3c103oldEv)"
	record_wheel $SITE torch 2.5.1 torch
	make_cuda $SITE/ext/_C.so sm_80 "$(calls _ZN3c103oldEv)" $SITE/torch/lib/libc10.so
	record_wheel $SITE ext 0.23.0 ext torch==2.8.0
	is "$(answers venv --on a100) $(reasons venv --on a100)" "limited broken-pin"
	make_cuda $SITE/ext/_C.so sm_80 "$(calls _ZN3c105newerEv)" $SITE/torch/lib/libc10.so
	gives 1 fatscan venv --on a100
	says "another torch" c10::newer "torch 2.5.1" 2.8.0
	make_cuda $SITE/ext/_C.so sm_80 "$(calls $CHECK_FAIL_CXX11)" $SITE/torch/lib/libc10.so
	gives 1 fatscan venv --on a100
	says "C++ ABI"
	gives 0 fatscan $SITE/ext --on a100
}

@test "packages in a folder stand alone, and are no installation" {
	make_venv
	make_nvidia old/libnvJitLink.so.12 __nvJitLinkComplete_12_1
	mkdir dist
	bsdtar -caf dist/app.zip -C $SITE app
	bsdtar -caf dist/old.zip old
	is "$(answers dist --on a100)" loads
}

@test "a driver function raises the floor, for the summary, check and diff" {
	make_cuda build/libcuda.so.1 "" "$(defines cuInit cuGreenCtxDestroy)"
	make_cuda old/ops.so sm_80 "$(calls cuInit)" build/libcuda.so.1
	make_cuda new/ops.so sm_80 "$(calls cuInit cuGreenCtxDestroy)" build/libcuda.so.1
	gives 1 fatscan new --on a100@535
	says "undefined symbol: cuGreenCtxDestroy" "driver 550"
	gives 0 fatscan new --on a100@550
	gives 1 fatscan check --min-driver 525 new
	says cuGreenCtxDestroy
	gives 1 fatscan diff old new
	says 550
}

@test "diff names a new need" {
	make_nvidia build/libcublas.so.12 cublasCreate_v2
	make_cuda old/ops.so sm_80
	make_cuda new/ops.so sm_80 "" build/libcublas.so.12
	gives 0 fatscan diff old new
	says libcublas.so.12
}

@test "a compiler that does not know the GPU, or is too new for the driver, is a limit" {
	mkdir -p $SITE/jit/bin
	echo 'const char *text = "Cuda compilation tools, release 12.4, V12.4.99"; int main(void) { return 0; }' | cc -o $SITE/jit/bin/ptxas -x c -
	record_wheel $SITE jit 3.1.0 jit
	is "$(reasons venv --on b200@580 --on a100@470 --on a100@525)" "runtime-compiler runtime-compiler"
	gives 0 fatscan venv --on b200@580
	says LIMITED "ptxas (jit 3.1.0)" 12.4
	make_cuda other/libnvrtc.so.12 "" 'const char *text = "Cuda compilation tools, release 12.6, V12.6.77";'
	is "$(answers other --on rtx5090@570)" limited
	make_cuda other/new/libnvrtc.so.12 "" 'const char *text = "Cuda compilation tools, release 12.8, V12.8.93";'
	is "$(reasons other --on rtx5090@570)" ""
}

@test "a packager is warned of what will go wrong on other machines" {
	make_nvidia build/libcublas.so.12 f && make_nvidia build/libcublas.so.11 f
	make_cuda $SITE/app/a.so "sm_80 compute_80" "" build/libcublas.so.12 -Wl,-rpath,/usr/local/cuda/lib64/stubs
	make_cuda $SITE/app/b.so "sm_80 compute_80" "" build/libcublas.so.11
	make_cuda $SITE/app/libcuda.so.1 ""
	record_wheel $SITE app 1.0 app
	bsdtar -cf app-1.0-py3-none-any.whl --format zip -C $SITE app app-1.0.dist-info
	is "$(query '[.findings[] | select(.severity == "warning").rule] | unique[]' check ./*.whl)" \
		"package-driver-library package-majors package-needs package-rpath"
	gives 0 fatscan check ./*.whl
	rm $SITE/app/{b.so,libcuda.so.1}
	make_cuda $SITE/app/a.so "sm_80 compute_80" "" build/libcublas.so.12
	record_wheel $SITE app 1.0 app 'nvidia-cublas-cu12; extra == "cuda"'
	bsdtar -cf app-1.0-py3-none-any.whl --format zip -C $SITE app app-1.0.dist-info
	is "$(rules ./*.whl)" ""
}

@test "a package fails with a library that it needs" {
	make_venv
	make_cuda $SITE/top/top.so sm_80 "" $SITE/app/core.so "$(runpath @/../app)"
	record_wheel $SITE top 1.0 top
	make_nvidia $SITE/nvidia/nvjitlink/libnvJitLink.so.12 __nvJitLinkComplete_12_1
	is "$(query '[.summary.packages[] | select(.answers[0].answer == "fails").name] | sort' venv --on a100@550)" '["app","top"]'
}
