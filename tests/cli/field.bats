#!/usr/bin/env bats
# Device code, files, metadata and machine descriptions in the forms that real packages and real people have.

load helper

verdict() {
	query '.files[0].verdicts[] | .error // .verdict' "$@"
}

count_containers() {
	query '[.files[].containers[]] | length' "$@"
}

@test "PTX is judged by its own .target, and check warns where the header has another" {
	make_cuda libtf.so "toolkit=12.5 sm_80 target=90a compute_90"
	is "$(verdict libtf.so --on rtx5080@580 --on h100@580)" "cudaErrorInvalidPtx jit"
	gives 1 fatscan libtf.so --on rtx5080@580
	is "$(rules --select ptx-target libtf.so)" warning:ptx-target
}

@test "code in an offloading section is read" {
	{ head -c 40 /dev/zero && cat "$NVCC/sm_90a-12.0.cubin"; } >data
	printf '.section .llvm.offloading,"e",@0x6fff4c0b\n.incbin "data"\n' | cc -c -o offload.o -x assembler -
	is "$(query '.files[0].containers[] | .section, .images[].arch' offload.o)" ".llvm.offloading sm_90a"
}

@test "a plain header over a cubin for one GPU is unknown on the next" {
	is "$(query '.files[0].containers[] | select(any(.images[]; .arch_specific)).loads[] | .reason // .outcome' "$NVCC/libtile-13.5.so" --on 10.0 --on 10.3)" \
		"native doubtful-fit"
}

@test "bare code for another GPU has the driver's own error, and CUDA 13 SASS on 12 is no assumption" {
	is "$(verdict "$NVCC/add-12.4.ptx" --on t4@550)" cudaErrorInvalidPtx
	STAND_IN_INIT=0 STAND_IN_GPUS=T4=75 STAND_IN_LOAD=300 run fatscan --verify "$NVCC/sm_90a-12.0.cubin"
	says "as predicted"
	is "$(query '.files[0].verdicts[0] | .reason, .assumption' "$NVCC/sm_90a-13.0.cubin" --on h100@550)" "sass-too-new null"
}

@test "a library's floor is not below its own CUDA major" {
	write-fatbin compute_50@5.0 >data
	make_library graph.so .rodata data
	fatscan --json graph.so "$DEMO" | jq '.files[0].containers += [.files[1].containers[0]] | del(.files[1])' >saved.json
	is "$(query '.files[0].serves.driver_floor' saved.json)" 525
}

@test "containers that a linker script merged into .rodata are still registered" {
	ar x "$NVCC/libgap-12.4.a"
	echo 'SECTIONS { .rodata : { *(.rodata .rodata.* .nv_fatbin) } } INSERT AFTER .text;' >merge.ld
	cc -shared -o libmerged.so ./*.o -Wl,-T,merge.ld
	is "$(query '.files[0] | (.containers[] | .section, .origin), .verdicts[0].verdict' libmerged.so --on a100)" \
		".rodata registered .rodata registered partial"
}

@test "import libraries and archives with long paths are read" {
	folder=a-folder/whose-name-is-long
	mkdir -p $folder && cp "$NVCC/default-12.0.o" $folder
	ar rcP long.a $folder/default-12.0.o
	is "$(query '.files[0].containers[].member' long.a)" $folder/default-12.0.o
	# As MSVC writes them: two symbol tables, names that end in NUL, and a short import record.
	member() { printf '%-16s%-32s%-10s`\n' "$1" 0 "$2"; }
	{
		echo '!<arch>'
		member / 4 && printf '\0\0\0\0'
		member / 8 && printf '\0\0\0\0\0\0\0\0'
		member // 20 && printf 'a-rather-long-1.dll\0'
		member /0 28 && printf '\0\0\xff\xff\0\0\x64\x86\0\0\0\0\x08\0\0\0\0\0\0\0f\0a.dll\0'
	} >import.lib
	gives 0 fatscan import.lib
}

@test "hard links in a cpio archive are one file" {
	put "$DEMO" tree/liba.so && ln tree/liba.so tree/libb.so
	bsdtar -cf links.cpio --format newc tree
	gives 0 fatscan links.cpio
	is "$(count_containers links.cpio)" 3
}

@test "what is appended to a program is read, or said to be unread" {
	bsdtar -cf payload --format zip -C "$NVCC" libdemo-12.4.so
	cat "$BUILD/stand-in/libcuda.so.1" payload >app
	is "$(count_containers app)" 3
	{ cat "$BUILD/stand-in/libcuda.so.1" && { cat "$DEMO" && head -c 2M /dev/urandom; } | xz -0; } >bundle
	gives 3 fatscan bundle
}

@test "installers, prefixed zip files and old tars are the same when named and in a folder" {
	cp "$DEMO" libdemo.so && mkdir inputs
	zip -q plain.zip libdemo.so
	{ printf '\1\2%.0s' {1..300} && cat plain.zip; } >inputs/prefixed.zip
	tar -cf inputs/v7.tar --format v7 libdemo.so
	tar -cf inputs/labelled.tar -V label libdemo.so
	for name in inputs/*; do is "$name $(count_containers "$name")" "$name 3"; done
	is "$(count_containers inputs)" 9
	{ printf '#!/bin/sh\nexit\n' && { cat "$DEMO" && head -c 2M /dev/urandom; } | gzip; } | put /dev/stdin downloads/Miniforge.sh
	gives 3 fatscan downloads/Miniforge.sh
	gives 3 fatscan downloads
}

@test "no member of a damaged archive vanishes in silence" {
	cp "$DEMO" a.so && cp "$GAP" b.so
	tar -cf a.tar a.so && tar -cf b.tar b.so && cat a.tar b.tar >joined.tar
	is "$(count_containers joined.tar)" 5
	tar -cf zeroed.tar a.so b.so
	dd if=/dev/zero of=zeroed.tar bs=512 count=1 seek=$((1 + ($(stat -c %s a.so) + 511) / 512)) conv=notrunc status=none
	zip -q sizeless.zip a.so b.so
	overwrite sizeless.zip $(($(stat -c %s sizeless.zip) - 10)) '\0\0\0\0'
	make_conda whole.conda "$DEMO" && bsdtar -cf hollow.conda --format zip --exclude 'pkg-*' @whole.conda
	bzip2 </dev/null >empty.tar.bz2
	for name in zeroed.tar sizeless.zip hollow.conda empty.tar.bz2; do
		run fatscan $name
		((status == 3)) || is "$name: $(count_containers $name)" "$name: 5"
	done
}

@test "a zip file with a long comment, and zstd with a long window, are read" {
	cp "$DEMO" a.so && zip -q a.zip a.so
	overwrite a.zip $(($(stat -c %s a.zip) - 2)) '\x20\x4e'
	head -c 20000 /dev/zero | tr '\0' c >>a.zip
	tar -c a.so | zstd -q --long=27 >a.tar.zst
	is "$(count_containers a.zip) $(count_containers a.tar.zst)" "3 3"
}

@test "many threads need no more open files than one" {
	mkdir tree && tee tree/lib{1..400}.so <"$DEMO" >/dev/null
	is "$(ulimit -n 128 && query '.files, .summary' -j 64 tree --on a100 | sha256sum)" "$(query '.files, .summary' -j 1 tree --on a100 | sha256sum)"
}

@test "a large folder, whose files are first looked at on all cores, loses none that matters" {
	mkdir tree && seq 1500 | split -a 4 -l 1 - tree/note-
	cp "$DEMO" tree/first.so && cp "$GAP" tree/note-abcx.so && tar -czf tree/packed -C "$NVCC" sm_90a-12.0.cubin
	head -c 3000 "$DEMO" >tree/short.so
	for jobs in 1 4; do
		is "$(query '.examined, (.files[] | "\(.path):\(.problems | length)")' -j $jobs tree)" \
			"1504 tree/first.so:0 tree/note-abcx.so:0 tree/packed!sm_90a-12.0.cubin:0 tree/short.so:1"
	done
}

@test "a section of shared memory shows a kernel, but only in a linked cubin" {
	write-fatbin "kernel=_Z4tilev sm_80" | perl -0777 -pe 's/\.nv\.constant0\.(_Z4tilev)/.nv.shared.$1\0\0\0/' >linked.fatbin
	perl -0777 -pe 's/(\x7fELF.{12})\x02/$1\x01/s' linked.fatbin >relocatable.fatbin
	is "$(query '.files[].containers[].has_kernels' linked.fatbin relocatable.fatbin)" "true false"
}

@test "an LZ4 image whose start hardly packs is read" {
	name=$(for i in {1..100}; do sha512sum <<<"$i"; done | tr -dc 0-9a-f)
	write-fatbin "lz4 padding=100000 kernel=k$name sm_80" >dense.fatbin
	is "$(query '.files[] | .problems, .containers[].has_kernels' dense.fatbin)" "[] true"
}

@test "a name of nested packs does not stall the demangler" {
	name=_Z1fIJiEEvDpT_$(for i in {1..60}; do printf 'Dp1aIJS%s_S%s_EE' "$((i % 10))" "$((i % 10))"; done)
	write-fatbin "kernel=$name sm_80" >packs.fatbin
	gives 0 bash -c 'ulimit -t 20; fatscan list --kernels packs.fatbin'
}

@test "--deps finds a library without a SONAME through a link, and leaves the driver's to the driver" {
	write-fatbin sm_80 >data
	mkdir lib && make_library lib/libreal.so.1 .nv_fatbin data && ln -s libreal.so.1 lib/libplain.so
	make_cuda build/libnvcuvid.so.1 ""
	make_cuda app.so "" "" -Llib -lplain build/libnvcuvid.so.1 -Wl,-rpath,"$PWD/lib"
	gives 0 fatscan --deps app.so
	is "$(count_containers --deps app.so)" 1
}

@test "a link out of a folder is named, and a mention stays text in Markdown" {
	mkdir env && ln -s "$DEMO" env/@team.so
	gives 0 fatscan env
	says "is a link to" outside
	is "$(fatscan --format markdown env | grep -cE '(^|[ /])@team')" 0
}

@test "conda's promises: cuda-version bounds the driver's major, and the highest bound holds" {
	make_cuda libzstd.so "toolkit=12.9 zstd sm_80 compute_80"
	make_conda a.conda libzstd.so "cuda-version >=12.9,<13"
	is "$(rules --select package-driver a.conda)" error:package-driver
	make_conda b.conda "$NVCC/libdemo-13.0.so" "__cuda >=12" "cuda-version >=13"
	gives 0 fatscan check b.conda
}

@test "requirements are read in every spelling, and an extra's only when it is asked for" {
	newer=$NVCC/libdemo-13.0.so
	make_wheel extra demo 1.0 "$newer" 'Requires-Dist: nvidia-cudnn-cu12; extra=="test"'
	is "$(rules --select package-toolkit extra)" ""
	make_wheel spaced demo 1.0 "$DEMO" "Requires-Dist: cuda-toolkit [cublas] ==13.*"
	is "$(rules --select package-toolkit spaced)" error:package-toolkit
	for spec in 'cuda-version[version=">=12,<13"]' 'conda-forge::cuda-version >=12,<13' ; do
		make_conda a.conda "$newer" "$spec"
		gives 1 fatscan check a.conda
	done
	make_conda conditional.conda "$newer" 'cuda-version[version=">=12,<13", when="__win"]'
	gives 0 fatscan check conditional.conda
	make_wheel pinned demo 1.0 "$NVCC/librdc-12.9.so" "Requires-Dist: nvidia-cuda-runtime-cu12==12.1.105"
	is "$(rules --select package-toolkit pinned)" warning:package-toolkit
}

targets() {
	query '.targets[] | "\(.count)x\(.cc)@\(if .driver_assumed then "-" else .driver end)"' machine "$@"
}

@test "machines are read from people's own words and from other tools" {
	while IFS='~' read -r expected text; do
		for edit in '' 's/$/\r/' '1s/^/\xef\xbb\xbf/' G 's/.*/\U&/' 's/.*/\L&/'; do
			echo "$text: $edit"
			is "$(printf '%b\n' "$text" | sed "$edit" | targets -)" "$expected"
		done
	done <<-'END'
		1x8.9@550.54.14~- GPU: RTX 4090\n- Driver: 550.54.14\n- CUDA: 12.1
		1x7.5@535.104.05~* **GPU model**: Tesla T4\n* **NVIDIA driver version**: 535.104.05
		1x8.6@470.82~### GPU\nA10G\n### Driver\n470.82
		1x9.0@535.129.03~| item | value |\n|---|---|\n| GPU | H100 PCIe |\n| driver | 535.129.03 |
		1x12.0@-~I have an RTX 5090 and it crashes
		2x8.0@535.183.01 1x7.0@470.82.01~gpu001: NVIDIA A100-SXM4-80GB, 535.183.01\ngpu002: Tesla V100-SXM2-16GB, 470.82.01\ngpu003: NVIDIA A100-SXM4-80GB, 535.183.01
		2x8.9@-~GPU 0: NVIDIA L4 (UUID: GPU-11111111-2222-3333-4444-555555555555)\nGPU 1: NVIDIA L4 (UUID: GPU-61111111-2222-3333-4444-555555555555)
		4x8.0@- 2x9.0@-~node1 gpu:a100:4\nnode2 gpu:h100:2(S:0-1)
		1x8.0@535.54.03 1x7.5@470.82.01~Our fleet\nhost;gpu;driver;notes\nn1;A100;535.54.03;"new, since May"\nn2;T4;470.82.01;
		1x8.0@535 1x8.9@550 1x12.0@595~A100, 535\nL4, 550\nRTX 5090, 595
		1x8.0@535 1x8.9@550 1x8.9@535 1x12.0@595~A100 535\nL4 (R550)\n4090 535\nRTX 5090 - 595
		8x8.0@535 1x8.9@550 1x9.0@580~8x A100 on 535, L4s on 550 and H100s with 580.
		1x8.0@535 1x8.9@535 1x8.6@550~gpu01: A100, driver 535\nws: 4090, driver 535\n8.6@550
		1x8.0@-~It fails on my A100 with 550 samples, at 400 W
		8x8.0@535 2x8.9@550~Server,Card,Qty,NVIDIA version\na,A100,4,535\nb,A100,4,535\nc,L4,2,550\nTotal,,10,
		2x8.0@535.54.03~name, count, driver_version\nNVIDIA A100, 2, 535.54.03\nNVIDIA A100, 2, 535.54.03
	END
	fatscan machine --json "$MACHINES/fleet.csv" | sed '1i Here it is:\n```json' | sed '$a ```' >fenced.md
	is "$(targets fenced.md)" "$(targets "$MACHINES/fleet.csv")"
}

@test "every row of a fleet is read or named, and its hosts are named with the answer" {
	printf '%s\n' host,gpu,driver,notes 'n1,A100,535.54.03,' 'n2,V100,,driver to come' 'n3,,550.54.15,GPU away for repair' \
		'n4,T4,470.82.01,was 450.80.02' >fleet.csv
	gives 3 fatscan machine fleet.csv
	says "line 4"
	is "$(targets fleet.csv)" "1x8.0@535.54.03 1x7.0@- 1x7.5@470.82.01"
	gives 3 fatscan check --machine fleet.csv "$DEMO"
	run fatscan --machine fleet.csv "$DEMO"
	says "T4, driver 470.82.01 n4"
}

@test "a list's row whose GPU or driver is in doubt is named, and the others stand" {
	for row in h10@580 'H1OO, 580' 'H1OO 580' 'ws: the new card, driver 580' 'RTX 4090, 450, 550'; do
		printf '%s\n' a100@535 "$row" l4@550 >list
		gives 3 fatscan machine list
		says "line 2"
		is "$(targets list)" "1x8.0@535 1x8.9@550"
	done
	printf '%s\n' host,gpu,version n1,A100,535 >unheaded.csv
	gives 3 fatscan machine unheaded.csv
	says 'no column is headed "driver"'
}

@test "the loading variables are taken as the Programming Guide has them" {
	is "$(query '.targets[].loading' "$DEMO" --on a100@535 --env CUDA_MODULE_LOADING=DEFAULT)" default
	is "$(query '.targets[].loading' "$DEMO" --on a100@535 --env CUDA_MODULE_DATA_LOADING=EAGER)" eager
}

@test "a wheel may hold an empty file of its own name, which in a wheelhouse is a failed download" {
	put /dev/null wheelhouse/a-1-py3-none-win_amd64.whl
	gives 3 fatscan wheelhouse
	bsdtar -cf a-1-py3-none-win_amd64.whl --format zip -C wheelhouse .
	gives 0 fatscan a-1-py3-none-win_amd64.whl
	mv wheelhouse site-packages
	gives 0 fatscan site-packages
}
