#!/usr/bin/env bats
# What cannot be read is never fine, and costs nothing else.

load helper

container_at() {
	query ".files[0].containers[$2].offset" "$1"
}

@test "a missing file is named, and the others are still reported" {
	gives 3 fatscan missing.so "$DEMO" --on v100
	says "missing.so" "No such file" FAILS
}

@test "a cut library names the cause, and its verdict is unknown" {
	head -c 20000 "$DEMO" >cut.so
	gives 3 fatscan cut.so --on a100
	says "cut short" UNKNOWN
}

@test "a damaged container gives its place, and its neighbours are read" {
	put "$DEMO" bad.so
	at=$(container_at bad.so 1)
	overwrite bad.so $((at + 24)) '\xff\xff\xff\xff\xff'
	gives 3 fatscan list bad.so
	says "$(printf 0x%x "$at")" scale.cu
}

@test "a container that was wiped is missed" {
	put "$GAP" wiped.so
	dd if=/dev/zero of=wiped.so bs=1 conv=notrunc seek="$(container_at "$GAP" 1)" count="$(query '.files[0].containers[1].size' "$GAP")"
	gives 3 fatscan wiped.so --on a100
	never_says LOADS
}

@test "what a failed download leaves under a library's name is a problem, in a directory too" {
	mkdir empty zeros pointer page
	: >empty/liba.so
	head -c 9000 /dev/zero >zeros/liba.so
	printf 'version https://git-lfs.github.com/spec/v1\noid sha256:0\n' >pointer/liba.so
	echo '<html>Not found</html>' >page/a.whl
	put "$DEMO" magic/liba.so && overwrite magic/liba.so 0 '\1'
	for pair in "magic:no format" "empty:is empty" "zeros:zeros" "pointer:Git LFS" "page:web page"; do
		gives 3 fatscan "${pair%:*}"
		says "${pair#*:}"
	done
}

@test "a linker script is fine, and other text under a library's name is not" {
	echo 'INPUT(libdemo.so.1)' >libscript.so
	gives 0 fatscan libscript.so "$DEMO"
	echo 'Access denied' >libdenied.so
	gives 3 fatscan libdenied.so "$DEMO"
}

@test "formats that could hide code are refused" {
	mkdir tree
	bsdtar -caf tree/a.7z -C "$NVCC" libdemo-12.4.so
	gives 3 fatscan tree
	says 7z
	{ printf '#!/bin/sh\nexit\n' && gzip -c "$DEMO"; } >cuda.run
	gives 3 fatscan cuda.run
	sed '1a# made with Makeself' cuda.run | put /dev/stdin downloads/cuda.run
	gives 3 fatscan downloads
	echo 'int __cudaRegisterFatBinary(void); int f(void) { return __cudaRegisterFatBinary(); }' | gcc -flto -c -o lto.o -x c -
	gives 3 fatscan lto.o
}

@test "a static library with a zeroed member is a problem" {
	head -c 5000 /dev/zero >zero.o
	put "$NVCC/libgap-12.4.a" lib.a
	ar qS lib.a zero.o
	gives 3 fatscan lib.a
	says zero.o
}

@test "a Windows object is read" {
	needs x86_64-w64-mingw32-as
	write-fatbin sm_86 >data
	printf '.section .nv_fatb\n.incbin "data"\n' >unit.s
	for option in "" -mbig-obj; do
		x86_64-w64-mingw32-as $option -o unit.obj unit.s
		is "$(query '.files[0].containers[].images[].arch' unit.obj)" sm_86
	done
}

@test "every cut download exits 3" {
	cp "$DEMO" "$GAP" .
	make_conda a.conda "$DEMO"
	for name in a.tar a.tar.gz a.tar.bz2 a.tar.xz a.tar.zst a.zip a.conda; do
		[[ -e $name ]] || bsdtar -caf "$name" ./*.so
		for tenths in 1 5 8; do
			head -c $(($(stat -c %s "$name") * tenths / 10 + 1)) "$name" >"cut-$name"
			gives 3 fatscan "cut-$name"
			says "cut-$name"
		done
	done
}

@test "a gzip stream with a wrong checksum is a problem" {
	bsdtar -czf a.tgz -C "$NVCC" libdemo-12.4.so
	overwrite a.tgz $(($(stat -c %s a.tgz) - 8)) '\1\2\3\4'
	gives 3 fatscan a.tgz
}

@test "a damaged or encrypted member is named, and the others are reported" {
	cp "$DEMO" first.so && cp "$GAP" second.so
	zip -q damaged.zip first.so second.so
	overwrite damaged.zip 2000 'garbage'
	zip -q -P secret locked.zip first.so
	zip -q locked.zip second.so
	for name in damaged locked; do
		gives 3 fatscan $name.zip --on a100
		says "$name.zip!first.so" second.so
		is "$(query '.files[] | select(.problems == []) | .verdicts[0].verdict' $name.zip --on a100)" partial
	done
	says ncrypted
}

@test "a full temporary disk names the member, and the others are reported" {
	{ cat "$DEMO" && head -c 20M /dev/zero; } >big.so
	cp "$GAP" small.so
	bsdtar -caf a.tar.zst big.so small.so
	gives 3 bash -c 'ulimit -f 1024; fatscan a.tar.zst'
	says 'a.tar.zst!big.so' temporary small.so
	TMPDIR=/nonexistent gives 3 fatscan a.tar.zst
	says /nonexistent
}

@test "a full disk for the output is an error, and a closed pipe is quiet" {
	gives 3 bash -c "fatscan --json '$DEMO' >/dev/full"
	says "No space left"
	gives 3 bash -c "ulimit -f 1; fatscan extract -o out '$DEMO'"
	for _ in {1..300}; do echo "$DEMO"; done >list
	fatscan list --files-from list 2>errors | head -n 1
	is "$(cat errors)" ""
}

@test "a damaged saved report is a problem" {
	fatscan --json "$DEMO" >saved.json
	head -c 900 saved.json >cut.json
	gives 3 fatscan cut.json --on a100
	jq '.files[0].containers[1].images[0].arch = 7' saved.json >odd.json
	gives 3 fatscan odd.json --on a100
	jq '.packages = [{path: "a.whl", version: 7}]' saved.json >package.json
	gives 3 fatscan check package.json
	jq '.schema = 99' saved.json >later.json
	gives 3 fatscan later.json
	says 99
}

@test "in one of NVIDIA's libraries, a container that is not like the rest is opened itself" {
	make_cuda libcublas.so.12 "zstd padding=200000 $(printf 'sm_80 sm_90 | %.0s' {1..20}) sm_80 sm_90"
	gives 0 fatscan libcublas.so.12 --on h100@580
	last=$(LC_ALL=C grep -aobP '\x28\xb5\x2f\xfd' libcublas.so.12 | tail -n 1 | cut -d : -f 1)
	overwrite libcublas.so.12 "$last" '\0\0\0\0'
	gives 3 fatscan libcublas.so.12 --on h100@580
}
