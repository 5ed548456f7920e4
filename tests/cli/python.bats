#!/usr/bin/env bats
# The Python package, laid out as the wheel has it. tests/packages tries the wheel itself.

load helper

make_environment() {
	needs python3
	python3 -m venv --without-pip env
	site=$(echo env/lib/python3*/site-packages)
	add_python_package "$site"
	put "$DEMO" "$site/demo/libdemo.so"
	add_runtime "$site/demo"
	patchelf --set-rpath \$ORIGIN "$site/demo/libdemo.so"
	record_wheel "$site" demo 1.0 demo
}

@test "python -m fatscan is the tool, and without a path judges its own environment" {
	make_environment
	gives 1 env/bin/python -m fatscan --on v100@535
	says "demo 1.0 was not built for this GPU"
	STAND_IN_INIT=0 gives 0 env/bin/python -m fatscan
	says LOADS H100 "demo 1.0"
	diff <(env/bin/python -m fatscan "$GAP" --on a100@535) <(fatscan "$GAP" --on a100@535)
	gives 0 env/bin/python -m fatscan archs 80
	gives 2 fatscan --on a100@535
}

@test "scan, check and diff give the tool's documents as objects, and errors as exceptions" {
	make_environment
	add_runtime system
	LD_LIBRARY_PATH+=:$PWD/system STAND_IN_INIT=0 gives 0 env/bin/python "$ROOT/tests/cli/python-api.py" "$DEMO" "$GAP"
}

@test "the manual's examples run" {
	make_environment
	make_wheel dist demo 1.0 "$DEMO"
	example fatscan-python.3 '^import fatscan' >gate.py
	gives 0 env/bin/python -c 'import gate; gate.test_wheels_serve_their_gpus()'
	make_wheel dist demo 1.1 "$GAP"
	gives 1 env/bin/python -c 'import gate; gate.test_wheels_serve_their_gpus()'
}

@test "lock files and --fetch, against an index on loopback" {
	/usr/bin/python3 -c 'import packaging, pip, yaml' 2>/dev/null || skip "python3-packaging, python3-pip or python3-yaml is not installed"
	add_python_package site
	make_cuda build/old.so "sm_70 sm_80 sm_90"
	make_cuda build/new.so "toolkit=13.0 sm_80 sm_90 sm_120"
	make_conda demo-1.1-cuda_0.conda build/old.so
	PYTHONPATH=$PWD/site gives 0 /usr/bin/python3 "$ROOT/tests/cli/python-fetch.py"
}
