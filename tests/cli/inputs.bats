#!/usr/bin/env bats
# Packages, directories, lists of files, dependencies and processes.

load helper

make_tree() {
	put "$DEMO" tree/lib/libdemo.so.1.2
	put "$NVCC/libgap-12.4.a" tree/lib/libgap.a
	put "$RECREATED/demo.dll" tree/bin/demo.pyd
	put "$NVCC/add-12.4.ptx" tree/share/add.ptx
	echo words >tree/README
	inventory tree >expected
	is "$(wc -l <expected)" 4
}

@test "every kind of archive gives the inventory of its tree" {
	make_tree
	for name in a.tar a.tar.gz a.tar.bz2 a.tar.xz a.tar.zst a.tar.lz4 a.tar.lzma a.tar.Z a.zip a.jar a.cpio; do
		bsdtar -caf "$name" tree
		diff expected <(inventory "$name")
		diff expected <(inventory - < <(cat "$name"))
	done
	lz4 -l -q a.tar legacy
	diff expected <(inventory legacy)
	{ echo '#!/usr/bin/env python3' && cat a.zip; } >zipapp
	diff expected <(inventory zipapp)
}

@test "Debian and RPM packages give the inventory of their tree" {
	needs rpmbuild
	make_tree
	printf '%s\n' 'Name: demo' 'Version: 1' 'Release: 1' 'Summary: demo' 'License: none' 'AutoReqProv: no' '%description' \
		'%install' "cp -r $PWD/tree %{buildroot}/" '%files' /tree >demo.spec
	rpmbuild -bb --quiet --define "_topdir $PWD/rpm" --define "_tmppath $PWD" --define '__os_install_post %{nil}' \
		--define '_build_id_links none' --define 'debug_package %{nil}' demo.spec
	diff expected <(inventory rpm/RPMS/*/*.rpm)
	printf '%s\n' 'Package: demo' 'Version: 1.0' 'Architecture: all' 'Maintainer: none' 'Description: demo' 'Depends: libcudart12' |
		put /dev/stdin tree/DEBIAN/control
	dpkg-deb --build tree demo.deb
	diff expected <(inventory demo.deb)
	is "$(query '.packages[] | select(.format == "deb") | .name, .version' demo.deb)" "demo 1.0"
}

@test "packages nest, and a path shows the way in" {
	make_wheel . demo 1.0 "$DEMO"
	bsdtar -czf bundle.tgz ./*.whl
	is "$(query '.files[].path' bundle.tgz)" 'bundle.tgz!demo-1.0-py3-none-linux_x86_64.whl!demo/libdemo.so'
}

@test "the claims of wheels and conda packages are read" {
	make_wheel . demo 1.0 "$DEMO" "Requires-Dist: nvidia-cublas-cu12"
	is "$(query '.packages[] | .format, .name, .version, .tags[], .requires[]' ./*.whl)" "wheel demo 1.0 py3-none-linux_x86_64 nvidia-cublas-cu12"
	make_conda demo.conda "$DEMO" "__cuda >=12"
	is "$(query '.files[].path, (.packages[] | .format, .requires[])' demo.conda)" 'demo.conda!lib/libdemo.so conda __cuda >=12'
}

@test "an empty zip file is sound" {
	bsdtar -cf empty.zip --format zip -T /dev/null
	gives 0 fatscan empty.zip
}

@test "a directory's links are scanned once, and loops, dangling links and FIFOs are passed" {
	put "$DEMO" env/lib/libdemo.so.1.2
	ln -s libdemo.so.1.2 env/lib/libdemo.so
	ln env/lib/libdemo.so.1.2 env/lib/libhard.so
	ln -s .. env/lib/loop
	ln -s nowhere env/lib/libgone.so
	mkfifo env/lib/libpipe.so
	gives 0 fatscan env
	is "$(query '.files | length' env)" 1
}

@test "a thousand files fit a screen, and the odd one leads" {
	mkdir env
	tee env/lib{1..1000}.so <"$DEMO" >/dev/null
	cp "$NVCC/libdemo-13.0.so" env/zodd.so
	gives 1 fatscan env --on a100@535
	(($(wc -l <<<"$output") <= 24))
	[[ ${lines[0]} == FAILS* && ${lines[1]} == *zodd.so* ]]
	says "zodd.so 32.2 kB fails" "more 24.0 MB loads" "1,001 files"
}

@test "each failing target of a package is explained before any is explained twice" {
	put "$NVCC/libdemo-13.0.so" pkg/libone.so
	put "$NVCC/libdemo-13.0.so" pkg/libtwo_cuda130.so
	gives 1 fatscan pkg --on p100@580 --on a100@535
	says "no kernel image is available" "driver version is insufficient" "This also affects libtwo_cuda130.so"
}

@test "a variant is excused only on the targets where a sibling loads" {
	put "$DEMO" pkg/libdemo_cuda124.so
	put "$NVCC/libdemo-13.0.so" pkg/libdemo_cuda130.so
	gives 1 fatscan pkg --on a100@535 --on a100@470
	says "LOADS A100 (compute capability 8.0), driver 535" "these load: libdemo_cuda124.so" "FAILS A100 (compute capability 8.0), driver 470" "none loads"
}

@test "of variants the best counts, and each keeps its own verdict" {
	put "$DEMO" pkg/libdemo_cuda124.so
	put "$NVCC/libdemo-13.0.so" pkg/libdemo_cuda130.so
	gives 0 fatscan pkg --on a100@535
	is "$(query '.summary.variants[0].verdicts[0].loadable[]' pkg --on a100@535)" libdemo_cuda124.so
	gives 0 fatscan check pkg --on a100@535
	gives 1 fatscan pkg/libdemo_cuda130.so --on a100@535
	gives 1 fatscan pkg --on a100@470
}

@test "a variant that could not be read leaves its set unknown, whether the others load or fail" {
	put "$NVCC/libdemo-13.0.so" pkg/libdemo_cuda130.so
	head -c 3000 "$DEMO" >pkg/libdemo_cuda124.so
	is "$(answers pkg --on a100@535 --on a100@580)" "unknown unknown"
	gives 3 fatscan pkg --on a100@535
	says "cannot tell whether libdemo_cuda124.so loads"
	never_says "none loads"
	gives 3 fatscan check pkg --on a100@535 --min-driver 525
	says "[unreadable]" "1 error"
	fatscan pkg --json >report.json || true
	is "$(answers report.json --on a100@535 --on a100@580)" "unknown unknown"
	# A file that is no variant of it still fails the stack.
	put "$NVCC/libdemo-13.0.so" pkg/libother.so
	is "$(answers pkg --on a100@535)" fails
}

@test "a variant whose kernels lie in its damaged part stays in its set" {
	make_cuda pkg/libdemo_cuda118.so sm_70
	{ "$BUILD/write-fatbin" "kernel= sm_80" && "$BUILD/write-fatbin" sm_80 | head -c 12; } >damaged.fatbin
	make_library pkg/libdemo_cuda124.so .nv_fatbin damaged.fatbin
	is "$(answers pkg --on a100@550 --on v100@550)" "unknown loads"
	gives 3 fatscan pkg --on a100@550
	says "none is known to load"
	gives 3 fatscan check pkg --on a100@550
	says "[unreadable]" "1 error"
}

@test "a loose image sets the exit status only when it is named" {
	put "$DEMO" pkg/libdemo.so
	put "$NVCC/sm_90a-12.0.cubin" pkg/hopper.cubin
	gives 0 fatscan pkg --on a100
	gives 1 fatscan pkg/hopper.cubin --on a100
	gives 1 fatscan pkg pkg/hopper.cubin --on a100
}

@test "a saved report in a directory is passed over, with a note" {
	put "$DEMO" env/libdemo.so
	fatscan --json "$NVCC/libdemo-13.0.so" >env/old.json
	gives 0 fatscan env --on a100@535
	says "saved report"
}

@test "a list of files reads the same with CRLF, a byte order mark and blank rows" {
	cp "$DEMO" "a b.so" && cp "$GAP" c.so
	printf '\xef\xbb\xbfa b.so\r\n\r\nc.so' >list
	is "$(query '.files[].path' --files-from list)" "a b.so c.so"
	is "$(query '.files[].path' --files-from - <list)" "a b.so c.so"
}

@test "--deps follows RUNPATH and LD_LIBRARY_PATH, and names what it cannot find" {
	put "$DEMO" app/lib/libdemo.so
	echo 'int main(void) { return 0; }' >main.c
	cc -o app/run main.c
	# shellcheck disable=SC2016 # the loader expands it
	patchelf --set-rpath '$ORIGIN/lib' app/run
	patchelf --add-needed libdemo.so app/run
	patchelf --replace-needed libcudart.so.12 libabsent.so.12 app/lib/libdemo.so
	gives 3 fatscan --deps app/run
	says libabsent.so.12 libdemo.so
	mkdir other && cc -shared -o other/libabsent.so.12 main.c
	LD_LIBRARY_PATH=other gives 1 fatscan --deps app/run --on v100
	gives 3 fatscan --deps "$RECREATED/demo.dll"
}

@test "--pid scans what a process has loaded, and names its libcuda" {
	write-fatbin sm_80 >data
	make_library libplugin.so .rodata data
	LD_PRELOAD="$PWD/libplugin.so $BUILD/stand-in/libcuda.so.1" sleep 60 3>&- &
	until grep -q libcuda "/proc/$!/maps"; do sleep 0.05; done
	gives 1 fatscan --pid $! --on t4
	kill $!
	says libplugin.so stand-in/libcuda.so.1
	gives 3 fatscan --pid 999999999
}

@test "the output is the same for any number of threads, under ThreadSanitizer" {
	cp -r "$NVCC" tree
	write-fatbin "zstd padding=40000 $(printf 'sm_75 sm_80 compute_80 | %.0s' {1..300}) sm_90" >data
	make_library tree/libmany.so .rodata data
	{ cat "$DEMO" && head -c 12M /dev/zero; } >tree/libspooled.so
	bsdtar -caf tree.zip tree && bsdtar -caf tree.tar.zst tree
	# Without a zone, glibc reloads it for each zip member, under a lock that the sanitizer cannot see.
	export TZ=UTC0
	for command in "--json --kernels --on a100" "size --by kernel -v" "check --arch 80"; do
		for jobs in 1 2 7; do
			# shellcheck disable=SC2086 # the command is words
			TSAN_OPTIONS=exitcode=99 setarch -R "$BUILD/threads/fatscan" $command -j $jobs tree tree.zip tree.tar.zst >"$jobs" 2>&1 || [[ $? == [13] ]]
		done
		grep -q . 1
		cmp 1 2
		cmp 1 7
	done
}

@test "an interrupted scan leaves no file behind" {
	mkdir spool
	{ cat "$DEMO" && head -c 30M /dev/zero; } >libbig.so
	bsdtar -cf big.tar libbig.so
	mkfifo pipe
	TMPDIR=$PWD/spool fatscan - <pipe 3>&- &
	scanner=$!
	exec 8>pipe
	head -c 20M big.tar >&8
	[[ $(readlink "/proc/$scanner/fd/"*) == *"$PWD/spool"* ]]
	kill -KILL $scanner
	wait $scanner 2>/dev/null || true
	exec 8>&-
	is "$(ls -A spool)" ""
}

@test "compressed data that only starts like an archive is not damaged" {
	mkdir tree
	{ head -c 2048 /dev/zero && seq 999; } >zeros
	{ printf '\0\0\0\1\0\377\377\377\377\377\377\377\377' && seq 999; } >lzma
	for data in zeros lzma; do gzip <$data >tree/$data.gz && zstd -q <$data >tree/$data.zst; done
	xz <zeros >tree/zeros.xz
	gives 0 fatscan tree
	truncate -s -9 tree/zeros.gz
	gives 3 fatscan tree
}
