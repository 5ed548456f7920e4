#!/usr/bin/env bats
# What a package loads is read from its source, and held here to the real import.

load helper

SITE=venv/lib/python3.12/site-packages
KNOWN=(--on a100@550 --system none)

# add_app SOURCE: a package with kernels that load, and a module without any whose library is missing.
add_app() {
	make_nvidia build/libcudnn.so.99 net
	make_cuda $SITE/app/libkernels.so sm_80
	make_cuda $SITE/app/_side.so "" "$(defines PyInit__side)" build/libcudnn.so.99
	printf '%b\n' "$1" >$SITE/app/__init__.py
	printf '%s\n' 'def load():' '    from . import _side' 'def idle(): pass' >$SITE/app/loader.py
	record_wheel $SITE app 1.0 app
}

@test "a broken module fails the import exactly where Python's own does" {
	needs python3
	while IFS= read -r source; do
		add_app "$source"
		really=false && (cd $SITE && python3 -Bc 'import app' 2>/dev/null) || really=true
		is "$source: $(query '[.summary.answers[].causes[].at_import] | any' venv "${KNOWN[@]}")" "$source: $really"
	done <<'END'
from . import _side
from ._side import *
import os, app._side as side
from . import (\n    loader as a,  # one\n    _side,\n)
x = 1; import app._side
from . import \\\r\n    _side\r
import importlib\nimportlib.import_module("._side", __name__)
import ctypes, os\nctypes.CDLL(os.path.dirname(__file__) + "/_side.so")
class A:\n\tfrom . import _side
from .loader import load\nload()
from .loader import load, idle\nidle()
def f():\n    from . import _side
def f():\n    if True:\n        return\n    from . import _side\nf()
try:\n    from . import _side\nexcept ImportError:\n    pass
try: from . import _side\nexcept: pass
try:\n    from . import _side\nexcept ModuleNotFoundError:\n    pass
try:\n    from . import _side\nexcept (KeyError, ImportError) as e:\n    print(e)\n    raise RuntimeError from e
try:\n    from . import _side\nfinally:\n    pass
try:\n    import os\nexcept ImportError:\n    from . import _side
import contextlib\nwith contextlib.suppress(ImportError):\n    from . import _side
from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from . import _side
if __package__ or "." in __name__:\n    from . import _side\nelse:\n    import _side
import sys\nif sys.platform == "win32": from . import _side
"""\nfrom . import _side\n"""\n# from . import _side
x = {"a": lambda: 1}; y = 'it\\'s'\nfrom . import _side
END
}

@test "a wheel, an image and a saved report show the same imports as the installation" {
	add_app 'from . import _side'
	mkdir -p layer tree && cp -r venv layer && make_image image.tar layer
	cp -r $SITE/app tree && pack_wheel dist app 1.0 tree
	fatscan venv --json >saved.json || true
	for input in venv image.tar saved.json dist/*.whl; do
		is "$(query '[(.installed_packages + .packages)[] | .modules, .always_loads]' "$input")" '[["app"],["app/_side.so"]]'
	done
}

@test "a module that the import needs is missed when it is gone" {
	add_app 'from . import _side'
	rm $SITE/app/_side.so
	gives 1 fatscan venv "${KNOWN[@]}"
	says "cannot be imported without that"
}

@test "a guarded extension of torch is a limit, unless an experiment has shown that its package needs it" {
	make_cuda $SITE/torch/lib/libc10.so "" "$(defines _ZN3c103oldEv)" && record_wheel $SITE torch 2.5.1 torch
	make_cuda build/libc10.so "" "$(defines _ZN3c103newEv)"
	for case in quantiser:limited torchvision:fails; do
		name=${case%:*}
		make_cuda "$SITE/$name/_C.so" sm_80 "$(calls _ZN3c103newEv)" build/libc10.so
		printf '%s\n' 'try:' '    torch.ops.load_library(find("_C"))' 'except OSError:' '    pass' >"$SITE/$name/__init__.py"
		record_wheel $SITE "$name" 1.0 "$name"
		is "$(answers venv "${KNOWN[@]}")" "${case#*:}"
	done
}

@test "what a package opens stands for a later need only by its SONAME" {
	make_nvidia build/libcudart.so.12 start
	make_cuda $SITE/app/_core.so sm_80 "" build/libcudart.so.12
	make_cuda $SITE/app.libs/libcudart.e8e8b82a.so.12 "" '#include <dlfcn.h>
void *open_it(void) { return dlopen("x", 0); }'
	ln -s libcudart.e8e8b82a.so.12 $SITE/app.libs/libcudart.so.12
	echo 'import ctypes; ctypes.CDLL("libcudart.so.12")' >$SITE/app/__init__.py
	record_wheel $SITE app 1.0 .
	is "$(answers venv "${KNOWN[@]}")" fails
}

@test "a dependency for other GPUs is a note, and one that is imported fails its importer" {
	add_app '' && record_wheel $SITE app 1.0 app helper
	make_cuda $SITE/helper/_ops.so sm_100a "$(defines PyInit__ops)" && echo 'from . import _ops' >$SITE/helper/__init__.py
	record_wheel $SITE helper 0.1 helper
	is "$(answers venv "${KNOWN[@]}" --on rtx5090)" "loads fails"
	is "$(query '[.summary.answers[0].notes[].package.name] | index("helper") != null' venv "${KNOWN[@]}")" true
	make_cuda $SITE/helper/_ops.so sm_70 "$(defines PyInit__ops)"
	is "$(answers venv "${KNOWN[@]}")" limited
	echo 'import helper' >$SITE/app/__init__.py
	is "$(answers venv "${KNOWN[@]}")" fails
}

@test "a build without CUDA fails alone, and is named on the first screen beside a package that uses the GPU" {
	make_cuda $SITE/onnxruntime/_state.so "" && record_wheel $SITE onnxruntime 1.30.0 onnxruntime
	gives 1 fatscan venv --on a100@575
	says "a build for the processor alone" "uninstall -y onnxruntime" onnxruntime-gpu
	add_app ''
	make_cuda $SITE/nvidia/cublas/lib/libcublas.so.12 sm_80 && record_wheel $SITE nvidia-cublas-cu12 12.4 nvidia
	gives 0 fatscan venv "${KNOWN[@]}"
	says LOADS "onnxruntime 1.30.0 processor only; onnxruntime-gpu can use the GPU app 1.0 loads 1 of NVIDIA's libraries loads."
	never_says Error:
}

@test "a plug-in that an extra brings is missed, and must be of its package's release" {
	put /dev/null $SITE/arrays/__init__.py
	record_wheel $SITE arrays 0.6.2 arrays 'arrays-cuda12-plugin<=0.6.2,>=0.6.2; extra == "cuda12"'
	gives 1 fatscan venv "${KNOWN[@]}"
	says "arrays-cuda12-plugin, is not installed" "arrays[cuda12]==0.6.2"
	make_cuda $SITE/plugin/_p.so sm_80
	for case in 0.6.2:loads 0.6.1:limited 0.5.0:fails; do
		rm -rf $SITE/arrays_cuda12* && record_wheel $SITE arrays-cuda12-plugin "${case%:*}" plugin
		is "$(answers venv "${KNOWN[@]}")" "${case#*:}"
	done
	is "$(reasons venv "${KNOWN[@]}")" broken-pin
}

@test "a package that is made of CUDA sources is limited where the system has no nvcc" {
	add_app ''
	put /dev/null $SITE/fast/csrc/attention.cu && echo 'NVCC = home + "/bin/nvcc"' >$SITE/fast/__init__.py
	record_wheel $SITE fast 1.0 fast
	is "$(answers venv --on a100@550) $(answers venv "${KNOWN[@]}") $(reasons venv "${KNOWN[@]}")" "loads limited compiler-missing"
	put /dev/null root/usr/local/cuda/bin/nvcc
	is "$(query '[.summary.answers[].causes[].reason] | index("compiler-missing")' venv --on a100@550 --system root)" null
	make_cuda $SITE/cache/built.so sm_80 && record_wheel $SITE fast-jit-cache 1.0 cache
	is "$(answers venv "${KNOWN[@]}")" loads
}

@test "a package that needs only the driver is named, and one that has vendored such a library is not" {
	source='#include <dlfcn.h>
void *open_it(void) { return dlopen("libcuda.so.1", 0); }'
	make_cuda $SITE/video.libs/libavutil.so "" "$source" && record_wheel $SITE video 1.0 video.libs
	is "$(answers venv --on a100)" none
	make_cuda $SITE/jit/_core.so "" "$source" && record_wheel $SITE jit 1.0 jit
	gives 0 fatscan venv --on a100
	says LOADS "jit 1.0 loads"
}

@test "a loader that gives up the GPU without cuFFT, cuSOLVER or cuSPARSE needs them" {
	make_cuda $SITE/flow/libflow.so sm_80 '#include <dlfcn.h>
const char notice[] = "Could not find cuda drivers on your machine"; void *open_it(void) { return dlopen(notice, 0); }'
	record_wheel $SITE flow 2.12 flow
	is "$(query '[.summary.answers[] | .answer, .causes[].needs[]]' venv "${KNOWN[@]}")" '["fails","libcufft.so.11","libcusolver.so.11","libcusparse.so.12"]'
}

# agrees NAME=VALUE...: with the real loader, which gets the same variables.
agrees() {
	local really=loads options=() pair
	for pair; do options+=(--env "$pair"); done
	env "$@" python3 -Bc "import ctypes; ctypes.CDLL('$PWD/$SITE/app/_core.so')" 2>/dev/null || really=fails
	is "$(answers venv --on a100 --system / "${options[@]}")" $really
	outcome=$really
}

@test "symbols without a version, LD_PRELOAD and an empty part of LD_LIBRARY_PATH are as the real loader takes them" {
	needs python3
	make_cuda new/libdep.so.1 "" "$(defines wanted)" && make_cuda $SITE/dep/libdep.so.1 "" "$(defines other)"
	make_cuda $SITE/app/_core.so sm_80 "$(calls wanted)" new/libdep.so.1 "$(runpath @/../dep)"
	record_wheel $SITE app 1.0 app && record_wheel $SITE dep 1.0 dep
	agrees LD_LIBRARY_PATH= && is "$outcome" fails
	fatscan venv --on a100 --system / --json >saved.json || true
	gives 1 fatscan saved.json --on a100
	says "undefined symbol: wanted"
	is "$(answers venv --on a100)" loads
	agrees "LD_PRELOAD=$PWD/new/libdep.so.1" && is "$outcome" loads
	cp new/libdep.so.1 .
	agrees LD_LIBRARY_PATH=/nowhere: && is "$outcome" loads
}

@test "cuda-pathfinder looks in CUDA_PATH, and Debian's loader not in /usr/lib64" {
	make_nvidia toolkit/lib64/libcublas.so.12 product
	make_cuda $SITE/app/_core.so sm_80 "" toolkit/lib64/libcublas.so.12
	for case in numpy:fails cuda-pathfinder:loads; do
		record_wheel $SITE app 1.0 app "${case%:*}"
		is "$(answers venv "${KNOWN[@]}" --env "CUDA_PATH=$PWD/toolkit")" "${case#*:}"
	done
	mkdir -p root/{etc,usr} && cp -r toolkit/lib64 root/usr
	is "$(answers venv --on a100@550 --system root)" loads
	echo /usr/lib/x86_64-linux-gnu >root/etc/ld.so.conf
	is "$(answers venv --on a100@550 --system root)" fails
}

@test "a namespace package and a folder that a .pth file adds by a call are read" {
	make_cuda project/acme/kern/_k.so sm_70 && put /dev/null project/acme/kern/__init__.py
	make_cuda project/build/lib/_stale.so sm_70 && put /dev/null project/build/lib/__init__.py
	put /dev/null venv/pyvenv.cfg
	for line in "$PWD/project" "import site; site.addsitedir('$PWD/project')"; do
		put /dev/stdin $SITE/project.pth <<<"$line"
		is "$(query '[.summary.answers[].causes[].paths[] | sub(".*/"; "")]' venv --on a100)" '["_k.so"]'
	done
}

@test "a package with no use of CUDA opens its library for those that require it" {
	site=venv/lib/python3.12/site-packages
	make_cuda $site/logger/lib64/liblogger.so "" "$(defines log_line)"
	make_cuda $site/pool/_core.so sm_80 "$(defines PyInit__core) $(calls log_line)" $site/logger/lib64/liblogger.so
	echo 'from . import _core' >$site/pool/__init__.py && record_wheel $site pool 1.0 pool logger
	for case in 'fails:pass' 'loads:import ctypes; ctypes.CDLL("liblogger.so")'; do
		echo "${case#*:}" >$site/logger/__init__.py && record_wheel $site logger 1.0 logger
		is "$(answers venv --on a100@550 --system /)" "${case%%:*}"
	done
}

@test "kernels for one GPU's features fail a package only if it does not guard them" {
	site=venv/lib/python3.12/site-packages
	make_cuda $site/torch/lib/libc10.so "" && make_cuda $site/torch/lib/libtorch_cuda.so "sm_80 sm_90" && record_wheel $site torch 2.8.0 torch
	make_cuda $site/extra/_C.so sm_90a "$(defines PyInit__C)" $site/torch/lib/libc10.so "$(runpath @/../torch/lib)"
	for case in 'fails:from . import _C' $'loads:try:\n    from . import _C\nexcept ImportError:\n    pass'; do
		echo "${case#*:}" >$site/extra/__init__.py && record_wheel $site extra 1.0 extra torch
		is "$(answers venv --on a100@550 --system none)" "${case%%:*}"
	done
}

@test "a library may be gone from a package that asks for torch under a marker" {
	site=venv/lib/python3.12/site-packages
	make_cuda $site/app/core.so sm_80 && make_cuda $site/app/libside.so ""
	record_wheel $site app 1.0 app 'torch; extra == "torch" and python_version >= "3.9"'
	rm $site/app/libside.so
	is "$(answers venv --on a100@550)" loads
}
