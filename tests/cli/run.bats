#!/usr/bin/env bats
# --run: what the real import and a first job on the GPU show outranks the prediction.
# shellcheck disable=SC2030,SC2031 # each test has variables of its own

load helper

make_environment() {
	needs python3
	python3 -m venv --without-pip env
	SITE=$(echo env/lib/python3*/site-packages)
	add_python_package "$SITE"
}

# add_package NAME PYTHON-SOURCE [REQUIREMENT...]: one with kernels for the stand-in's H100.
add_package() {
	make_cuda "$SITE/$1/libkernels.so" sm_90
	echo "$2" >"$SITE/$1/__init__.py"
	record_wheel "$SITE" "$1" 1.0 "$1" "${@:3}"
}

# outcomes OPTION...: each package's name and what came of it.
outcomes() {
	env/bin/python -m fatscan --run --json "$@" 2>/dev/null | jq -r '[.summary.chosen[] | "\(.name)=\(.run.outcome)"] | sort | join(" ")'
}

@test "an import that raises, crashes, hangs, reads its input, prints megabytes or starts a child is that package's result, and no process is left" {
	make_environment
	mark=$BATS_TEST_TMPDIR/sleeper
	add_package raises 'raise ValueError("no such luck")'
	add_package exits 'import sys; sys.exit(4)'
	add_package crashes 'import os; print("last words", flush=True); os.abort()'
	add_package hangs 'import signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); time.sleep(600)'
	add_package reads 'import sys; assert sys.stdin.read() == ""'
	add_package prints 'import sys; print("x" * 30_000_000); print("y" * 5_000_000, file=sys.stderr); open("litter", "w")'
	add_package spawns "import subprocess, sys; subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)', '$mark'], start_new_session=True)"
	mkdir tmp && before=$(ls)
	is "$(echo typed | TMPDIR=$PWD/tmp outcomes --timeout 4 -j 7)" "crashes=crashes exits=fails hangs=hangs prints=imports raises=fails reads=imports spawns=imports"
	run ! pgrep -f "$mark"
	is "$(ls) $(ls tmp)" "$before "
	gives 1 env/bin/python -m fatscan --run --timeout 4 -j 7 -v
	says "raises 1.0 fails as it is imported. Its files do not explain that." "Error: ValueError: no such luck" "last words (Aborted)" "no answer within 4 seconds" "tried the imports alone"
}

@test "an interrupted run leaves no process" {
	make_environment
	add_package hangs "import os, sys; os.execv(sys.executable, [sys.executable, '-c', 'import time; open(\"$PWD/started\", \"w\"); time.sleep(600)'])"
	env/bin/python -m fatscan --run &
	until [[ -e started ]]; do sleep 0.1; done
	kill $! && wait $! || is $? 143
	run ! pgrep -f "$PWD/started"
}

@test "without --run nothing runs, and a LOADS on this machine offers it" {
	make_environment
	add_package app "open('$PWD/ran', 'w')"
	STAND_IN_INIT=0 gives 0 env/bin/python -m fatscan
	is "$(tail -n 1 <<<"$output")" "Still failing? This tries each package: python -m fatscan --run"
	gives 0 env/bin/python -m fatscan --on h100
	never_says --run
	gives 2 env/bin/python -m fatscan --run --on h100
	gives 3 fatscan --run env
	says "python -m fatscan --run"
	[[ ! -e ran ]]
	gives 0 env/bin/python -c 'import fatscan; assert fatscan.scan(run=True).summary.chosen[0].run.outcome == "imports"'
	[[ -e ran ]]
	gives 3 env/bin/python -m fatscan --run "$DEMO"
	says "nothing to try"
}

@test "a failure gets the predicted cause that fits it, and a fault that does no harm becomes a note" {
	make_environment
	make_nvidia build/libcufft.so.99 plan
	make_cuda "$SITE/app/_core.so" sm_90 "$(defines PyInit__core)" build/libcufft.so.99
	echo 'from . import _core' >"$SITE/app/__init__.py" && record_wheel "$SITE" app 1.0 app
	STAND_IN_INIT=0 gives 1 env/bin/python -m fatscan --run
	says "app 1.0 cannot be imported" "Error: ImportError: libcufft.so.99: cannot open"
	never_says "do not explain"

	# It opens a copy that no file shows.
	echo 'import ctypes, os; ctypes.CDLL(os.environ["HIDDEN"]); ctypes.CDLL(__path__[0] + "/_core.so")' >"$SITE/app/__init__.py"
	export HIDDEN=$PWD/build/libcufft.so.99 STAND_IN_INIT=0
	gives 1 env/bin/python -m fatscan
	gives 0 env/bin/python -m fatscan --run -v
	says LOADS "--run met no harm from this"
}

@test "a package with a recipe is asked for a job on the GPU, and a saved report keeps what was seen for that machine alone" {
	make_environment
	add_package ctranslate2 'import os
def get_cuda_device_count():
    if "BUSY" in os.environ: raise RuntimeError("CUDA failed with error out of memory")
    return int(os.environ["COUNT"])'
	add_package needy 'raise OSError("libcuda.so.1: cannot open shared object file")'
	is "$(outcomes)" "ctranslate2=imports needy=not-tried"
	rm -r "$SITE"/needy*
	export STAND_IN_INIT=0
	is "$(COUNT=1 outcomes) $(BUSY=1 outcomes)" "ctranslate2=works ctranslate2=imports"
	COUNT=0 env/bin/python -m fatscan --run --json >seen.json || is $? 1
	gives 1 fatscan seen.json
	says "fails on its first job on the GPU" "CTranslate2 sees no GPU"
	gives 0 fatscan seen.json --on h100@595
	echo >"$SITE/ctranslate2/__init__.py"
	is "$(outcomes)" ctranslate2=imports
}
