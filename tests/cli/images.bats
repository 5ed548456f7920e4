#!/usr/bin/env bats
# Container images: layers, SquashFS and SIF, NVIDIA_REQUIRE_CUDA and cuda-compat.

load helper

REQUIREMENT="NVIDIA_REQUIRE_CUDA=cuda>=12.8 brand=tesla,driver>=535,driver<536 brand=nvidia,driver>=535,driver<536"

# add_blob LAYOUT FILE: prints its digest.
add_blob() {
	local digest
	digest=$(sha256sum <"$2" | cut -c -64)
	cp "$2" "$1/blobs/sha256/$digest"
	echo "sha256:$digest"
}

# Each file with device code, under each of its names, with its size.
view() {
	fatscan --json "$@" | jq -r '.files[] | select(.containers != []) | "\(.path, .aliases[]? | sub(".*!"; "")) \(.size)"' | sort
}

@test "what a later layer deletes or replaces is not judged, and size counts it as hidden" {
	put "$NVCC/libdemo-13.0.so" one/opt/libnew.so
	head -c 9000 "$DEMO" | put /dev/stdin one/opt/libcut.so
	put "$NVCC/libdemo-13.0.so" one/usr/lib/libapp.so
	put /dev/null two/opt/.wh..wh..opq
	put "$DEMO" two/usr/lib/libapp.so && add_runtime two/usr/lib
	make_image app.tar "one two"
	is "$(view app.tar)" "usr/lib/libapp.so $(stat -c %s "$DEMO")"
	gives 0 fatscan - --on a100@535 <app.tar
	gives 1 fatscan app.tar --on v100@535
	says "layer 2 of 2: COPY two /" app:1.0
	is "$(query '.hidden_size >= 64000, .unused_size > 0' size app.tar --on a100@535)" "true true"
	is "$(query '.stored_size, .advice' size app.tar)" "$(query '.stored_size, .advice' size "$DEMO")"
	gives 0 fatscan check --arch 80 app.tar
	fatscan --json app.tar >saved.json
	gives 1 fatscan saved.json --on v100@535
	says "COPY two /"
	make_image old.tar two
	gives 0 fatscan diff old.tar app.tar
}

@test "random layers merge as umoci unpacks them, in every form and compression" {
	needs umoci skopeo python3
	write-fatbin sm_80 >one.fatbin
	compared=0
	for seed in {1..12}; do
		mkdir "$seed" && cd "$seed"
		python3 "$ROOT/tests/cli/random-layers.py" "$seed" ../one.fatbin
		umoci init --layout gzip && umoci new --image gzip:t
		for layer in [0-9].tar; do umoci raw add-layer --image gzip:t "$layer"; done
		umoci unpack --rootless --image gzip:t bundle
		find bundle/rootfs -type f -size +0 -printf '%P %s\n' | sort >expected
		copy=(skopeo --insecure-policy --tmpdir "$PWD" copy -q)
		"${copy[@]}" oci:gzip:t docker-archive:docker.tar
		"${copy[@]}" --dest-oci-accept-uncompressed-layers docker-archive:docker.tar oci:plain:t
		"${copy[@]}" --dest-compress-format zstd docker-archive:docker.tar oci:zstd:t
		for form in plain gzip zstd; do
			bsdtar -cf "$form.tar" -C "$form" .
			# Docker 25 writes an OCI layout, and the older manifest beside it.
			cp -r "$form" "docker-$form"
			jq '[{Config: .config.digest, Layers: [.layers[].digest]}] | (.. | strings) |= "blobs/" + sub(":"; "/")' \
				"$form/blobs/$(jq -r '.manifests[0].digest | sub(":"; "/")' "$form/index.json")" >"docker-$form/manifest.json"
			bsdtar -cf "docker-$form.tar" -C "docker-$form" .
		done
		for image in docker.tar {plain,gzip,zstd}{,.tar} docker-{plain,gzip,zstd}.tar; do
			echo "seed $seed: $image"
			diff expected <(view "$image")
		done
		compared=$((compared + $(wc -l <expected)))
		cd ..
	done
	((compared > 30))
}

make_root() {
	put "$DEMO" root/usr/local/cuda-12/lib/libdemo.so.1
	{ cat "$GAP" && head -c 300K /dev/zero && head -c 70K /dev/urandom; } | put /dev/stdin root/opt/libsparse.so
	put "$NVCC/sm_90a-12.0.cubin" root/opt/small.cubin
	mkdir root/etc root/many && touch root/many/file{1..400} root/etc/os-release
	ln root/opt/libsparse.so root/opt/libhard.so
}

@test "SquashFS gives what unsquashfs gives, with each compression" {
	needs mksquashfs
	make_root
	for options in gzip zstd xz lz4 lzo "lzo -noD" "gzip -b 4096 -no-fragments" "zstd -always-use-fragments -noI"; do
		[[ $options != lzo* ]] || pkg-config --exists lzo2 || continue
		# shellcheck disable=SC2086 # the options are words
		mksquashfs root image.sqsh -quiet -noappend -no-progress -comp $options
		rm -rf unpacked && unsquashfs -q -n -d unpacked image.sqsh
		diff <(find unpacked -type f -size +0 -printf '%P %s\n' | sort) <(view image.sqsh)
		diff <(inventory unpacked | cut -d , -f 2-) <(inventory image.sqsh | cut -d , -f 2-)
	done
	head -c 5000 image.sqsh >cut.sqsh
	gives 3 fatscan cut.sqsh
	says "cut short"
}

@test "enroot's variables count, and a SIF is read unless it is encrypted" {
	needs mksquashfs
	make_root
	echo CUDA_DISABLE_PTX_JIT=1 >root/etc/environment
	rm root/opt/lib* && add_runtime root/usr/lib
	mksquashfs root image.sqsh -quiet -no-progress
	is "$(answers image.sqsh --on h100@580 --on b200@580)" "loads fails"
	"$ROOT/tests/cli/wrap-sif" image.sqsh 1 >image.sif
	diff <(view image.sqsh) <(view image.sif)
	"$ROOT/tests/cli/wrap-sif" image.sqsh 5 >locked.sif
	gives 3 fatscan locked.sif
	says encrypted
}

@test "a cut, corrupt, encrypted or incomplete image exits 3 with the cause" {
	put "$DEMO" one/libdemo.so && put "$GAP" two/libgap.so
	make_image app.tar "one two"
	head -c 50000 app.tar >cut.tar
	gives 3 fatscan cut.tar
	says "cut short"
	bsdtar -cf incomplete.tar --exclude two @app.tar
	gives 3 fatscan incomplete.tar
	says two/layer.tar
	mkdir opened && bsdtar -xf app.tar -C opened
	head -c 4000 /dev/urandom >opened/two/layer.tar
	bsdtar -cf corrupt.tar -C opened .
	gives 3 fatscan corrupt.tar
	says two/layer.tar
	mkdir -p locked/blobs/sha256 && echo '{"imageLayoutVersion": "1.0.0"}' >locked/oci-layout
	jq -n --arg config "$(add_blob locked opened/config.json)" --arg layer "$(add_blob locked opened/two/layer.tar)" \
		'{config: {digest: $config}, layers: [{mediaType: "application/vnd.oci.image.layer.v1.tar+gzip+encrypted", digest: $layer}]}' >manifest
	jq -n --arg manifest "$(add_blob locked manifest)" '{manifests: [{digest: $manifest}]}' >locked/index.json
	gives 3 fatscan locked
	says encrypted
}

@test "a layer may stop after its last member's bytes, as umoci insert writes it, and no sooner" {
	needs umoci
	make_cuda tree/libdemo.so sm_80 && echo text >tree/notes
	umoci init --layout oci && umoci new --image oci:app && umoci insert --rootless --image oci:app tree /opt
	is "$(answers oci --on a100@550 --on p100@550)" "loads fails"
	make_image app.tar tree
	mkdir opened && bsdtar -xf app.tar -C opened
	bsdtar -cf whole.tar --format ustar -b 1 -C tree libdemo.so notes
	for missing in 1024:0 1030:0 1531:0 1532:3 1600:3; do
		head -c "-${missing%:*}" whole.tar >opened/tree/layer.tar
		bsdtar -cf short.tar -C opened .
		gives "${missing#*:}" fatscan short.tar --on a100@550
		gives "${missing#*:}" fatscan - --on a100@550 <short.tar
	done
}

@test "a compressed file that is no archive is passed over, unless a manifest names it as a layer" {
	make_cuda one/libdemo.so sm_80
	seq 9000 | gzip | put /dev/stdin one/usr/share/man/man1/demo.1.gz
	seq 9000 | bzip2 | put /dev/stdin one/data.pkl.bz2
	make_image app.tar one
	bsdtar -cf plain.tar one
	gives 0 fatscan app.tar --on a100@535
	gives 0 fatscan plain.tar --on a100@535
	mkdir unpacked && bsdtar -xf app.tar -C unpacked
	seq 9000 | gzip >"unpacked/$(jq -r '.[0].Layers[0]' unpacked/manifest.json)"
	bsdtar -cf wrong.tar -C unpacked .
	gives 3 fatscan wrong.tar --on a100@535
}

@test "an empty compressed layer changes nothing" {
	needs umoci
	make_cuda one/libdemo.so sm_80
	bsdtar -cf one.tar -C one . && head -c 1024 /dev/zero >empty.tar
	umoci init --layout layout && umoci new --image layout:t
	for layer in one empty; do umoci raw add-layer --image layout:t "$layer.tar"; done
	bsdtar -cf app.tar -C layout .
	gives 0 fatscan layout --on a100@535
	gives 0 fatscan app.tar --on a100@535
}

@test "an archive in a layer that unpacks past the limit loses nothing else" {
	truncate -s 1T hole
	mkdir one && bsdtar -cf one/a-sparse.tar hole
	put "$DEMO" two/libdemo.so
	make_image app.tar "one two"
	gives 3 fatscan app.tar --on a100@535
	says "unpacks to more than"
	is "$(view app.tar)" "libdemo.so $(stat -c %s "$DEMO")"
}

@test "several images are several stacks, and --platform picks among them" {
	make_cuda one/libdemo.so sm_80 && make_cuda two/libdemo.so sm_70
	make_image app.tar "one two"
	mkdir both && bsdtar -xf app.tar -C both
	jq '.architecture = "arm64"' both/config.json >both/arm.json
	echo '[{"Config": "config.json", "RepoTags": ["a:1"], "Layers": ["one/layer.tar"]}, {"Config": "arm.json", "RepoTags": ["b:1"], "Layers": ["two/layer.tar"]}]' >both/manifest.json
	bsdtar -cf both.tar -C both .
	is "$(query '.summary.stacks[].answers[0].answer' both.tar --on v100@550)" "fails loads"
	is "$(answers both.tar --platform linux/arm64 --on v100@550)" loads
	gives 3 fatscan both.tar --platform linux/s390x
	says linux/amd64
}

@test "dpkg's records name owners, and links resolve inside the root" {
	put "$DEMO" one/usr/lib/libdemo.so.1 && add_runtime one/usr/lib
	printf '%s\n' "Package: libdemo1" "Status: install ok installed" "Version: 1.2-3" | put /dev/stdin one/var/lib/dpkg/status
	echo /usr/lib/libdemo.so.1 | put /dev/stdin one/var/lib/dpkg/info/libdemo1:amd64.list
	put /dev/null one/etc/os-release
	ln -s /usr/lib/libdemo.so.1 one/usr/lib/libdemo.so
	ln -s "$NVCC/libdemo-13.0.so" one/usr/lib/libhost.so
	make_image app.tar one
	for input in app.tar one; do
		gives 1 fatscan $input --on v100@535
		says "libdemo1 1.2-3"
		is "$(answers $input --on a100@535)" loads
	done
}

@test "cuda-compat makes CUDA 13 load on an old driver, and gives 804 and 803 elsewhere" {
	make_cuda one/app/libdemo.so "toolkit=13.0 sm_80 sm_89"
	make_compat one/usr/local/cuda-13.0/compat/libcuda.so.580.65.06 13.0 "535, 550, 570, 575"
	ln -s /usr/local/cuda-13.0 one/usr/local/cuda
	make_image forced.tar one LD_LIBRARY_PATH=/usr/local/cuda/compat
	targets=(--on a100@535 --on rtx4090@550 --on a100@595)
	outcome='.summary.answers[] | .causes[0].error_code // .answer'
	is "$(query "$outcome" forced.tar "${targets[@]}")" "loads 804 803"
	fatscan --json forced.tar >saved.json
	is "$(query "$outcome" saved.json "${targets[@]}")" "loads 804 803"
	make_image by-toolkit.tar one
	gives 0 fatscan by-toolkit.tar --on a100@535
	says LIMITED "nvidia runtime"
	is "$(answers by-toolkit.tar --on a100@595)" loads
	put /dev/null one/etc/os-release
	echo 'include /etc/ld.so.conf.d/*.conf' >one/etc/ld.so.conf
	echo /usr/local/cuda/compat | put /dev/stdin one/etc/ld.so.conf.d/00-compat.conf
	is "$(query "$outcome" one "${targets[@]}")" "loads 804 803"
}

@test "a saved report keeps the drivers of a cuda-compat whose note gives no CUDA version" {
	make_cuda one/app/libdemo.so "toolkit=13.0 sm_80"
	make_compat one/compat/libcuda.so.580.65.06 "" 535
	make_image app.tar one LD_LIBRARY_PATH=/compat
	fatscan --json app.tar >saved.json
	for input in app.tar saved.json; do
		is "$(query '.summary.answers[] | .causes[0].error_code // .answer' "$input" --on a100@535 --on a100@550)" "loads 803"
	done
}

@test "the image's own variables count, and a stub on its path gives error 34" {
	make_cuda one/app/libsass.so sm_80
	make_image app.tar one CUDA_FORCE_PTX_JIT=1
	gives 1 fatscan app.tar --on a100@550
	says CUDA_FORCE_PTX_JIT
	make_cuda one/usr/local/cuda/lib64/stubs/libcuda.so.1 "" "" -nostdlib
	make_image devel.tar one
	gives 0 fatscan devel.tar --on a100@550
	make_image stub.tar one LD_LIBRARY_PATH=/usr/local/cuda/lib64/stubs
	is "$(query '.summary.answers[].causes[].error_code' stub.tar --on a100@550)" 34
}

@test "NVIDIA_REQUIRE_CUDA is named where it refuses the host, with the way out if the code would load" {
	make_cuda one/libdemo.so sm_80
	make_image app.tar one "$REQUIREMENT"
	gives 0 fatscan app.tar --on rtx4090@535
	says LIMITED NVIDIA_REQUIRE_CUDA NVIDIA_DISABLE_REQUIRE
	for target in a100@535 rtx4090@570; do
		gives 0 fatscan app.tar --on $target
		never_says NVIDIA_REQUIRE_CUDA
	done
	make_image off.tar one "$REQUIREMENT" NVIDIA_DISABLE_REQUIRE=true
	make_image implied.tar one CUDA_VERSION=12.8.1
	is "$(answers off.tar --on rtx4090@535) $(answers implied.tar --on a100@535 --on a100@570)" "loads limited loads"
}

@test "an unmet requirement is named beside a failure, and a library that the image lacks is no condition" {
	put "$NVCC/libdemo-13.0.so" one/libdemo.so
	put "$DEMO" one/libother.so
	put "$(cc -print-file-name=libc.so.6)" one/lib/libc.so.6
	make_image app.tar one "$REQUIREMENT"
	gives 1 fatscan app.tar --on rtx4090@535
	says "libcudart.so.12 (runtime), which is not anywhere" "does not meet the image's NVIDIA_REQUIRE_CUDA"
}
