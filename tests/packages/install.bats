#!/usr/bin/env bats
# Each way to install, from the last commit, and a real package scanned with it outside the checkout.

load ../corpus/helper

scans_a_real_package() {
	gives 1 "$1" "$(package cupy-14)" --on h100@535
	says "CUDA driver version is insufficient"
	echo torch==2.8.0 >pins
	gives 1 "$1" pins --on gtx1080ti@535
	says "pip install torch==2.7.1"
}

build() {
	make -s -C "$ROOT" "$1" BUILD="$PWD/built"
}

@test "the source tarball installs under DESTDIR, and uninstalls" {
	build dist
	tar -xf built/fatscan-*.tar.gz --strip-components 1
	make -s -j"$(nproc)" install PREFIX=/opt/fat DESTDIR="$PWD/stage"
	scans_a_real_package stage/opt/fat/bin/fatscan
	ls stage/opt/fat/{lib/libfatscan.so.1,share/man/man7/fatscan-rules.7,share/zsh/site-functions/_fatscan}
	make -s uninstall PREFIX=/opt/fat DESTDIR="$PWD/stage"
	is "$(find stage -not -type d)" ""
}

@test "the Debian package" {
	build deb
	dpkg-deb --extract built/deb/fatscan_*.deb root
	scans_a_real_package root/usr/bin/fatscan
	[[ $(dpkg-deb --field built/deb/fatscan_*.deb Depends) == *libarchive* ]]
}


# The environment in ./env gets a package to judge, and is then asked in each way.
judges_its_environment() {
	env/bin/pip -q install --no-deps "$(wheel xgboost==3.0.2)"
	gives 0 env/bin/python -m fatscan --on a100@550
	says "xgboost 3.0.2 loads"
	gives 1 env/bin/python -m fatscan --on k80@470
	is "$(env/bin/python -c 'import fatscan; print(*(a.answer for a in fatscan.scan(on=["a100@550", "k80@470"]).answers))')" "loads fails"
	scans_a_real_package env/bin/fatscan
	printf '[project]\nname = "app"\nversion = "1"\nrequires-python = "==3.11.*"\ndependencies = ["crc32c==2.7.1", "triton==3.1.0"]\n' >pyproject.toml
	uv lock -p env/bin/python
	XDG_CACHE_HOME=$PWD/cache gives 3 env/bin/fatscan uv.lock --on a100@550
	XDG_CACHE_HOME=$PWD/cache gives 0 env/bin/fatscan uv.lock --on a100@550 --fetch
}

@test "the conda package, beside a Python that it was not built with" {
	build conda
	micromamba create -q -y -p "$PWD/env" --override-channels -c "$PWD/built/conda/channel" -c conda-forge fatscan python=3.11
	rm -r built
	judges_its_environment
}

@test "the wheel, which needs none of the system's libraries but libc, and has the licence of each that it holds" {
	build wheel
	python3 -m venv env
	env/bin/pip -q install built/wheel/*-py3-none-manylinux_2_28_*.whl
	rm -r built
	judges_its_environment
	is "$(ldd env/lib/*/site-packages/fatscan/{bin/fatscan,libfatscan.so.1} | grep ' => ' | grep -v "$PWD/env" | grep -cvE 'lib(c|m|dl|rt|z|pthread)\.so')" 0
	for name in elfutils libarchive jansson zstd lz4-c isa-l nettle yaml libiberty; do
		[[ $(find env/lib/*/site-packages/fatscan-*.dist-info/licenses/"$name"* -type f) ]]
	done
}

@test "pip, from a git URL" {
	python3 -m venv env
	env/bin/pip -q install "git+file://$ROOT"
	judges_its_environment
}
