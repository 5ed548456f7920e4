#!/usr/bin/env bats
# Nothing is dropped in silence, what was assumed stands in the headline, and a gate holds what diff would report.

load helper

LISTS=("sm_70 sm_75 sm_80 sm_90 compute_90" "sm_75 sm_80 sm_90" "sm_75 sm_80 sm_86 sm_90 compute_90" "sm_80 sm_90" "sm_75 compute_75" "sm_75 sm_80 sm_86 sm_89")

# described TEXT: the capabilities and CUDA versions of a machine file's targets, and fatscan's exit status.
described() {
	local code=0
	printf %b "$1" >machines
	fatscan machine -q machines 2>/dev/null || code=$?
	echo "$(query '.targets[] | "\(.count)x\(.cc)@\(if .driver_assumed then "-" else .cuda end)"' machine machines) exit $code"
}

# add_blob FOLDER FILE [JSON]: stores it under its digest, and prints its descriptor.
add_blob() {
	local digest
	digest=$(sha256sum <"$2" | cut -c 1-64)
	put "$2" "$1/$digest"
	jq -nc --arg digest "sha256:$digest" "{digest: \$digest, size: $(stat -c %s "$2")} + ${3:-{\}}"
}

# add_manifest FOLDER ARCHITECTURE TREE: prints the manifest of an image of one layer.
add_manifest() {
	bsdtar -cf layer -C "$3" . && jq -n --arg cpu "$2" '{architecture: $cpu, os: "linux"}' >config
	echo "{\"schemaVersion\": 2, \"config\": $(add_blob "$1" config), \"layers\": [$(add_blob "$1" layer '{mediaType: "application/vnd.oci.image.layer.v1.tar"}')]}"
}

# make_layout DESCRIPTOR...
make_layout() {
	echo '{"imageLayoutVersion": "1.0.0"}' >oci/oci-layout
	printf '%s\n' "$@" | jq -s '{schemaVersion: 2, manifests: .}' >oci/index.json
}

@test "a named file of no known kind, or a folder of reports, is no pass" {
	echo "Dear all, see you on Monday." >notes.txt
	mkdir reports && fatscan --json "$DEMO" >reports/a.json
	for input in notes.txt reports; do
		gives 3 fatscan $input --on a100
		gives 3 fatscan diff $input $input
	done
	gives 0 fatscan "$DEMO" notes.txt --on a100
	says "notes.txt is text"
}

@test "an assumed processor or driver stands in the headline" {
	gives 0 fatscan "$NVCC/libaarch64-12.4.so" --on a100@550
	says "or newer; on an Arm machine"
	gives 0 fatscan "$NVCC/libaarch64-12.4.so" --on gh200@550
	never_says "on an Arm machine"
	gives 0 fatscan "$DEMO" --on a100
	says "(assumed); if its driver is 525 or newer"
	gives 0 fatscan "$DEMO" --on a100 --on h100 --on t4@550
	says "the driver of 2 is assumed"
	is "$(described 'GPU: RTX 3090\nThe NVIDIA driver on your system is too old (found version 12000).\n')" "1x8.6@12.0 exit 0"
}

@test "every GPU of a cell, every driver column and every count is used or named" {
	for cell in 'gpu:a100:4(S:0-1),gpu:v100:2(S:0)' '4x A100 + 2x V100'; do
		is "$(described "host|gpu|driver\nn1|$cell|535\n")" "4x8.0@12.2 2x7.0@12.2 exit 0"
	done
	is "$(described 'host,gpu,driver\nn1,A100/V100,535\n')" "1x8.0@12.2 1x7.0@12.2 exit 0"
	for column in 'CUDA Version\nn1,A100,11.4' 'Driver Ver.\nn1,A100,R470' 'Driver Branch\nn1,A100,470'; do
		is "$(described "host,gpu,$column\n")" "1x8.0@11.4 exit 0"
	done
	is "$(described 'h100@550\na100@11.4\n# v100@470\n')" "1x9.0@12.4 1x8.0@11.4 exit 0"
	[[ $(described 'h100@550\na100@47O\n') == *"exit 3" ]]
	is "$(described 'gpu;count;driver\nA100;1,200;535\nV100;0;535\n')" "1200x8.0@12.2 exit 0"
	is "$(described 'I have a 1080ti\n')" "1x6.1@- exit 0"
	sed 's/$/\r/' "$MACHINES/fleet.csv" | iconv -t UTF-16 >wide.csv
	is "$(query .targets machine wide.csv)" "$(query .targets machine "$MACHINES/fleet.csv")"
}

@test "settings that are out of reach, empty or ambiguous stop the gate" {
	ln -s gone.yaml .fatscan.yaml
	gives 3 fatscan check "$GAP"
	says .fatscan.yaml
	rm .fatscan.yaml
	for text in 'arch: []' 'on: []' 'min-driver: [470, 525]' "$(seq -f 'on: &a%g a100' 2000)"; do
		echo "$text" >.fatscan.yaml
		gives 2 fatscan check "$GAP"
	done
	printf 'overrides:\n\t- path: a\n' >.fatscan.yaml
	gives 2 fatscan check "$GAP"
	says tab
	cp "$GAP" libgap.so
	printf 'arch: 80\noverrides:\n  - path: ./libgap.so\n    waive: arch-missing\n' >.fatscan.yaml
	gives 0 fatscan check libgap.so
}

@test "a name from the input cannot start a line of a workflow's log with a command" {
	cp "$GAP" '::error::a.so' && cp "$GAP" ' ::error::b.so'
	for command in "" "check --arch 80" list "size --by file"; do
		# shellcheck disable=SC2086 # the command is words
		run fatscan $command -v -- *.so
		says error
		is "$(grep -c '^ *::' <<<"$output")" 0
	done
}

@test "a plain layer is held to its digest, and skopeo's folder is an image" {
	put "$NVCC/libdemo-13.0.so" tree/opt/libapp.so
	mkdir saved && add_manifest saved amd64 tree >manifest && mv manifest saved/manifest.json
	echo "Directory Transport Version: 1.1" >saved/version
	is "$(query '.root_file_systems[0].platform, .summary.answers[0].answer' saved --on a100@550)" "linux/amd64 fails"
	overwrite "saved/$(sha256sum <layer | cut -c 1-64)" 1536 '\0\0\0\0'
	gives 3 fatscan saved --on a100@550
}

@test "of an index, the image for the target's processor is judged, and a referrer is no image" {
	local type='mediaType: "application/vnd.oci.image.manifest.v1+json"' descriptors=()
	put "$DEMO" amd64/libapp.so && put "$NVCC/libaarch64-12.4.so" arm64/libapp.so
	for cpu in amd64 arm64; do
		add_manifest oci/blobs/sha256 $cpu $cpu >manifest
		descriptors+=("$(add_blob oci/blobs/sha256 manifest "{$type, platform: {os: \"linux\", architecture: \"$cpu\"}}")")
	done
	echo '{"packages": []}' >sbom && echo '{}' >empty
	echo "{\"artifactType\": \"application/spdx+json\", \"config\": $(add_blob oci/blobs/sha256 empty), \"layers\": [$(add_blob oci/blobs/sha256 sbom)]}" >manifest
	make_layout "${descriptors[@]}" "$(add_blob oci/blobs/sha256 manifest "{$type}")"
	gives 0 fatscan oci --on gh200@550
	says "as linux/arm64, one of the image's platforms"
	gives 0 fatscan oci --on a100@550
	says "as linux/amd64"
}

@test "an image's variables are judged as the container runtimes do" {
	make_cuda app/libapp.so sm_89
	make_image graphics.tar app NVIDIA_DRIVER_CAPABILITIES=graphics,utility
	is "$(reasons graphics.tar --on l4@550)" image-capabilities
	is "$(answers graphics.tar --on l4@550 --env NVIDIA_DRIVER_CAPABILITIES=compute)" loads
	make_image strict.tar app 'NVIDIA_REQUIRE_CUDA=cuda>=12.8'
	is "$(answers strict.tar --on l4@550) $(answers strict.tar --on l4@550 --env NVIDIA_DISABLE_REQUIRE=1)" "limited loads"
	make_compat app/usr/local/cuda/compat/libcuda.so.580.65.06 13.0 535,550
	make_image compat.tar app LD_LIBRARY_PATH=/usr/local/cuda/compat
	is "$(answers compat.tar --on rtx4090@550)" fails
	is "$(answers compat.tar --on rtx4090@550 --env LD_LIBRARY_PATH=/usr/lib/x86_64-linux-gnu:/usr/local/cuda/compat)" loads
}

@test "Apptainer binds the host's driver first, enforces no requirement, and sets its own variables" {
	make_cuda root/opt/libapp.so compute_80
	make_compat root/usr/local/cuda/compat/libcuda.so.580.65.06 13.0 535,550
	printf '%s\n' 'export LD_LIBRARY_PATH="/usr/local/cuda/compat"' 'export NVIDIA_REQUIRE_CUDA="cuda>=13.0"' | put /dev/stdin root/.singularity.d/env/10-docker2singularity.sh
	for case in 0:loads 1:fails; do
		echo "export CUDA_DISABLE_PTX_JIT=${case%:*}" >root/.singularity.d/env/90-environment.sh
		mksquashfs root root.squashfs -quiet -no-progress -noappend
		"$ROOT/tests/cli/wrap-sif" root.squashfs 1 >image.sif
		is "$(answers image.sif --on rtx4090@550)" "${case#*:}"
	done
}

# make_package FOLDER: a library of two source files, and three variants of another.
make_package() {
	local toolkit
	make_cuda "$1/libmain.so" "source=a.cu ${LISTS[RANDOM % 3]} | source=b.cu ${LISTS[RANDOM % 6]}"
	for toolkit in 11.8 12.4 13.0; do
		((RANDOM % 4)) || continue
		make_cuda "$1/libq_cuda${toolkit/./}.so" "toolkit=$toolkit source=q.cu ${LISTS[RANDOM % 5 + 1]}"
	done
}

@test "a gate made by check --init fails on every loss that diff reports" {
	losses=0
	for seed in {1..40}; do
		RANDOM=$seed
		rm -rf old new .fatscan.yaml
		make_package old && cp -r old new
		files=(new/*) && file=${files[RANDOM % ${#files[@]}]}
		case $((RANDOM % 5)) in
		0) rm "$file" ;;
		1) make_cuda "$file" "" ;;
		2) make_cuda "$file" "zstd source=a.cu ${LISTS[0]} | source=b.cu ${LISTS[0]}" ;;
		3) make_cuda new/libmain.so "toolkit=12.9 source=a.cu ${LISTS[RANDOM % 6]} | source=b.cu ${LISTS[RANDOM % 6]}" ;;
		4) rm -r new && make_package new ;;
		esac
		echo "seed $seed"
		fatscan check -q --init old && fatscan check -q old
		fatscan diff -q old new && continue
		losses=$((losses + 1))
		gives 1 fatscan check new || { cat .fatscan.yaml && fatscan diff old new; }
	done
	((losses > 15))
}

@test "advice to drop an architecture loses no GPU in any variant, and zstd is not advised below its driver" {
	advised=0
	for seed in {1..25}; do
		RANDOM=$seed
		rm -rf old && make_package old
		for arch in $(query '.advice[] | select(.kind == "drop-arch").arch' size old); do
			for file in old/*; do
				is "$seed $arch $file $(query '.drop.whole | .lost + .partly_lost' size --drop "$arch" "$file")" "$seed $arch $file []"
			done
			advised=$((advised + 1))
		done
	done
	((advised > 5))
	is "$(query '[.advice[].kind] | index("zstd") != null' size "$DEMO")" true
	echo "min-driver: 535" >.fatscan.yaml
	is "$(query '[.advice[].kind] | index("zstd")' size "$DEMO")" null
}

@test "a machine that the summary fails stays in sight where an override excuses the code" {
	make_cuda dist/libmain.so "sm_80 compute_80"
	make_cuda dist/libold.so "sm_80"
	gives 1 fatscan --on rtx5090@580 dist
	printf 'overrides:\n  - path: libold.so\n    arch: 80-real\n' >.fatscan.yaml
	gives 0 fatscan check --on rtx5090@580 dist
	says "libold.so [load-fails], by override at line 2" "1 waived"
	gives 0 fatscan check --on a100@580 dist
	never_says waived
}
