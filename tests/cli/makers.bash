# Libraries, packages and container images, made in the test's own folder.
# shellcheck shell=bash

# make_wheel FOLDER NAME VERSION LIBRARY [METADATA-LINE...]
make_wheel() {
	local tree
	tree=$(mktemp -d -p "$BATS_TEST_TMPDIR")
	put "$4" "$tree/demo/libdemo.so"
	printf '%s\n' "Metadata-Version: 2.1" "Name: $2" "Version: $3" "${@:5}" | put /dev/stdin "$tree/$2-$3.dist-info/METADATA"
	echo "Tag: py3-none-linux_x86_64" >"$tree/$2-$3.dist-info/WHEEL"
	mkdir -p "$1"
	bsdtar -cf "$1/$2-$3-py3-none-linux_x86_64.whl" --format zip -C "$tree" demo "$2-$3.dist-info"
	rm -r "$tree"
}

# make_conda FILE LIBRARY [DEPENDENCY...]
make_conda() {
	local tree stem
	tree=$(mktemp -d -p "$BATS_TEST_TMPDIR") stem=$(basename "$1" .conda)
	put "$2" "$tree/lib/libdemo.so"
	jq -n '{name: "demo", version: "1.1", depends: $ARGS.positional}' --args "${@:3}" | put /dev/stdin "$tree/info/index.json"
	bsdtar --zstd -cf "$tree/pkg-$stem.tar.zst" -C "$tree" lib
	bsdtar --zstd -cf "$tree/info-$stem.tar.zst" -C "$tree" info
	mkdir -p "$(dirname "$1")"
	bsdtar -cf "$1" --format zip --options compression=store -C "$tree" "pkg-$stem.tar.zst" "info-$stem.tar.zst"
	rm -r "$tree"
}

# make_library FILE SECTION DATA: a shared library that keeps the file DATA in that section.
make_library() {
	printf '.section %s,"a"\n.incbin "%s"\n.section .note.GNU-stack,""\n' "$2" "$3" | cc -shared -o "$1" -x assembler -
}

# make_cuda FILE WORDS [C-SOURCE [CC-ARGUMENT...]]: a shared library that registers the containers of tests/writer's
# WORDS, or none if that is empty. Its SONAME is its name.
make_cuda() {
	local data
	data=$(mktemp -p "$BATS_TEST_TMPDIR")
	mkdir -p "$(dirname "$1")"
	[[ -z $2 ]] || "$BUILD/write-fatbin" "$2" >"$data"
	{
		[[ -z $2 ]] || printf '__asm__(".pushsection .nv_fatbin,\\"a\\"; .balign 8; .incbin \\"%s\\"; .popsection");\n' "$data"
		echo "${3:-}"
	} | cc -shared -fPIC -Wl,--no-as-needed -Wl,-soname,"$(basename "$1")" -o "$1" -x c - -x none "${@:4}"
	rm "$data"
}

# record_wheel SITE NAME VERSION FOLDER [REQUIREMENT...]: pip's record of having installed all of SITE/FOLDER.
record_wheel() {
	local info=$1/${2//-/_}-$3.dist-info requirement
	{
		printf '%s\n' "Metadata-Version: 2.1" "Name: $2" "Version: $3"
		for requirement in "${@:5}"; do echo "Requires-Dist: $requirement"; done
	} | put /dev/stdin "$info/METADATA"
	(cd "$1" && find "$4" ! -type d -printf '%p,,\n') >"$info/RECORD"
}

# defines NAME..., calls NAME...: C source that exports or imports those functions.
defines() {
	printf 'void %s(void) {}\n' "$@"
}

calls() {
	local name
	for name; do printf 'void %s(void); void *use_%s = %s;\n' "$name" "$name" "$name"; done
}

# make_nvidia FILE SYMBOL...: its symbols have its name as their version, as those of NVIDIA's libraries do.
make_nvidia() {
	echo "$(basename "$1") { global: *; };" >version.map
	make_cuda "$1" "" "$(defines "${@:2}")" -Wl,--version-script,version.map
}

# make_image FILE "LAYER-FOLDER..." [VARIABLE=VALUE...]: as docker save writes it, with the manifest last.
make_image() {
	local tree layer layers=()
	tree=$(mktemp -d -p "$BATS_TEST_TMPDIR")
	for layer in $2; do
		mkdir "$tree/$layer"
		bsdtar -cf "$tree/$layer/layer.tar" -C "$layer" .
		layers+=("$layer/layer.tar")
	done
	jq -n --arg layers "$2" '{architecture: "amd64", os: "linux", config: {Env: $ARGS.positional},
		history: [{created_by: "ENV A=1", empty_layer: true}, {created_by: "COPY \($layers / " " | .[]) /"}]}' --args "${@:3}" >"$tree/config.json"
	jq -n '[{Config: "config.json", RepoTags: ["app:1.0"], Layers: $ARGS.positional}]' --args "${layers[@]}" >"$tree/manifest.json"
	bsdtar -cf "$1" -C "$tree" "${layers[@]}" config.json manifest.json
}

# make_compat FILE CUDA BRANCHES
make_compat() {
	mkdir -p "$(dirname "$1")"
	cc -shared -Wl,-soname,libcuda.so.1 -o "$1" -x assembler - <<-END
		.section .note.cuda.fwd_compatibility,"a",@note
		.balign 4
		.long 19, 2f - 1f, 1
		.asciz "NVIDIA Corporation"
		.balign 4
		1: .asciz "{\"format\": 1, \"CUDA version\": \"$2\", \"driver\": [$3], \"device\": [1, 2]}"
		2: .balign 4
		.section .note.GNU-stack,""
	END
	ln -s "$(basename "$1")" "$(dirname "$1")/libcuda.so.1"
}

# add_runtime FOLDER: a stand-in for CUDA 12's runtime, which the libraries of testdata need.
add_runtime() {
	make_cuda "$1/libcudart.so.12" ""
}

# runpath FOLDERS, rpath FOLDERS: the linker's flag, in which "@" stands for $ORIGIN.
runpath() {
	echo "-Wl,--enable-new-dtags,-rpath,${1//@/\$ORIGIN}"
}

rpath() {
	echo "-Wl,--disable-new-dtags,-rpath,${1//@/\$ORIGIN}"
}

# add_python_package SITE: fatscan's, laid out as the wheel has it.
add_python_package() {
	mkdir -p "$1"
	cp -r "$ROOT/python/fatscan" "$1"
	install -D "$BUILD/fatscan" "$1/fatscan/bin/fatscan"
	cp "$BUILD/libfatscan.so.1" "$1/fatscan"
}

# pack_wheel FOLDER NAME VERSION TREE [REQUIREMENT...]: a wheel of all that TREE holds, which is then removed.
pack_wheel() {
	local stem=${2//-/_}-$3
	record_wheel "$4" "$2" "$3" . "${@:5}"
	echo "Tag: py3-none-linux_x86_64" >"$4/$stem.dist-info/WHEEL"
	sed -i 's|^\./||' "$4/$stem.dist-info/RECORD"
	mkdir -p "$1"
	(cd "$4" && bsdtar -cf - --format zip -- *) >"$1/$stem-py3-none-linux_x86_64.whl"
	rm -r "$4"
}
