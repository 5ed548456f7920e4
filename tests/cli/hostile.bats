#!/usr/bin/env bats
# Inputs made to exhaust a scanner. Each must end within caps that a sound scan is far below.

load helper

# capped STATUS ARGUMENT...: the plain build, since a sanitizer reserves more than any cap.
capped() {
	# shellcheck disable=SC2016 # the inner shell expands it
	gives "$1" bash -c 'ulimit -d 1500000 -t 60; exec "$@"' bash "$BUILD/fatscan" "${@:2}"
}

# repeat COUNT: standard input, that many times.
repeat() {
	perl -0777 -ne "print \$_ x $1"
}

@test "absurd declared sizes are refused" {
	for codec in lz4 zstd; do
		for size in 900000000 2000000000 4000000000; do
			write-fatbin "$codec claim=$size sm_80" >big.fatbin
			capped 3 --deep big.fatbin
			capped 3 extract -o out big.fatbin
		done
	done
	write-fatbin sm_80 >big.fatbin
	overwrite big.fatbin 8 '\xff\xff\xff\xff\xff\xff\xff\xff'
	capped 3 big.fatbin
}

@test "images that unpack to far more than they store are refused" {
	write-fatbin "zstd padding=100000000 sm_80" | repeat 2000 >bomb.fatbin
	capped 3 size --by kernel bomb.fatbin
	capped 3 extract -o out bomb.fatbin
	is "$(ls out)" ""
}

@test "a small archive that would take gigabytes is refused, whatever its format" {
	mkdir bombs
	python3 "$ROOT/tests/cli/small-bombs.py" bombs "$BUILD/write-fatbin"
	for bomb in bombs/*; do
		(($(stat -c %s "$bomb") < 1000000))
		capped 3 --deep -v "$bomb" --on a100
		if [[ $bomb == *cut.zip ]]; then says "only with the zip file's directory"; else says limit; fi
	done
}

@test "a member that claims more than a package may hold is refused at once" {
	cp "$DEMO" libhuge.so
	truncate -s 100G libhuge.so
	bsdtar -cf huge.tar libhuge.so
	capped 3 huge.tar
	says "64 GiB"
}

@test "nesting ends at its limit" {
	cp "$DEMO" 0
	for depth in {1..12}; do bsdtar -cf "$depth" --format zip $((depth - 1)); done
	is "$(query '.files[0].containers | length' 8)" 3
	capped 3 12
	says nest
	cp "$DEMO" layers
	for _ in {1..40}; do gzip layers && mv layers.gz layers; done
	capped 3 layers
}

@test "a million tiny containers are refused, and a hundred thousand are read" {
	printf '\x50\xed\x55\xba\1\0\x10\0\0\0\0\0\0\0\0\0' | repeat 1000000 >million.fatbin
	capped 3 million.fatbin
	says 250,000
	write-fatbin "zstd compute_80" | repeat 100000 >many.fatbin
	capped 0 many.fatbin --on a100
	says 100,000
}

@test "a file full of false magics gives no device code, or says what it left unsearched" {
	for magic in '\x50\xed\x55\xba\1\0\x10\0\0\0\x10\0\0\0\0\0' '\x7fELF\2\1\1\x33\7\0\0\0\0\0\0\0\2\0\xbe\0' '\x28\xb5\x2f\xfd' '.version 8.0\n' '\n.version '; do
		printf %b "$magic" | repeat 1000000 >data
		make_library libfalse.so .rodata data
		if capped 0 libfalse.so; then says "no device code"; else is "$status" 3; says "false starts"; fi
	done
}

@test "huge and deeply nested symbol names are listed" {
	write-fatbin "kernel=_Z1f$(printf P | repeat 12000)i sm_80 | kernel=_Z1fI$(printf 1aI | repeat 3000)i sm_80 | kernel=$(printf x | repeat 90000) sm_80" >names.fatbin
	capped 0 size --by kernel names.fatbin
	is "$(query '.files[0].containers[].kernels | length' --kernels names.fatbin)" "1 1 1"
}

@test "a file that shrinks during the scan is a problem" {
	write-fatbin "padding=100000 sm_80" | repeat 50 >shrinks.fatbin
	cat >shrink.c <<-'END'
		#include <sys/syscall.h>
		#include <unistd.h>
		ssize_t pread64(int fd, void *to, size_t size, off_t at)
		{
			return at > 1000000 && truncate("shrinks.fatbin", 1000000) ? -1 : syscall(SYS_pread64, fd, to, size, at);
		}
	END
	cc -shared -fPIC -o shrink.so shrink.c
	LD_PRELOAD=$PWD/shrink.so capped 3 shrinks.fatbin --on a100
	never_says LOADS
}

@test "text past its limit is refused" {
	capped 3 machine /dev/zero
	says "16 MiB"
	capped 2 archs "$(printf '80;' | repeat 30000)"
}

@test "a size that the packed bytes contradict is damage, and the best ratio of LZ4 is not" {
	write-fatbin "lz4 claim=200000000 sm_80" >lz4.fatbin
	write-fatbin "zstd claim=200000000 sm_80" >zstd.fatbin
	gives 3 fatscan --deep lz4.fatbin
	says "cannot unpack to 200000000"
	gives 3 fatscan --deep zstd.fatbin
	says "should unpack to 200000000 bytes"
	write-fatbin "lz4 padding=50000000 sm_80" >zeros.fatbin
	gives 0 fatscan --deep zeros.fatbin
}
