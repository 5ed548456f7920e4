#!/usr/bin/env bats
# Each way to install, from the last commit, and a real package scanned with it outside the checkout.

load ../corpus/helper

scans_a_real_package() {
	gives 1 "$1" "$(package cupy-14)" --on h100@535
	says cudaErrorInsufficientDriver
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

@test "the conda package" {
	build conda
	micromamba create -q -y -p "$PWD/env" --override-channels -c "$PWD/built/conda/channel" -c conda-forge fatscan
	rm -r built
	scans_a_real_package env/bin/fatscan
}

@test "the wheel, which needs none of the system's libraries but libc" {
	build wheel
	python3 -m venv env
	env/bin/pip -q install built/wheel/*.whl
	rm -r built
	scans_a_real_package env/bin/fatscan
	is "$(ldd env/bin/fatscan env/lib/*/site-packages/fatscan.scripts/fatscan 2>/dev/null | grep -E 'lib(archive|elf|jansson|zstd|lz4)' | grep -c "$PWD/env")" 5
}

@test "pip, from a git URL" {
	python3 -m venv env
	env/bin/pip -q install "git+file://$ROOT"
	scans_a_real_package env/bin/fatscan
}
