#!/usr/bin/env bats
# Every image against cuobjdump, and every package against its tree.

load helper

# Both print a line for each image: kind, architecture, PTX ISA, whether compressed and debug, identifier and options.
theirs() {
	"$1" -all "$2" | awk '
		function flush() { if (arch) print kind, arch, kind == "ptx" ? isa : "-", packed || grouped, debug, name, options; arch = "" }
		/^Fatbin concatenated/ { flush(); next }
		/^\t?Fatbin .* code:/ { flush(); kind = $2; grouped = /^\t/; packed = debug = 0; name = options = "" }
		$1 == "arch" && kind { arch = substr($3, 4) }
		$1 == "code" { isa = $4; gsub(/[][]/, "", isa); sub(/,/, ".", isa) }
		$1 == "compressed" && arch { packed = 1 }
		/has debug info/ { debug = 1 }
		$1 == "identifier" { name = $0; sub(/^[^=]*= */, "", name) }
		$1 == "ptxasOptions" { sub(/^[^=]*= */, ""); options = $0 }
		END { flush() }' | tidy
}

ours() {
	fatscan list --json "$1" | jq -r '.files[].containers[] | select(.origin != "embedded").images[] |
		[{sass: "elf", ptx: "ptx", lto: "nvvm", "tile-ir": "tile"}[.kind], (.arch | sub(".*_"; "")), (if .kind == "ptx" then .ptx_isa else "-" end),
			(if .compression == "none" then 0 else 1 end), (if .debug then 1 else 0 end), .identifier, (select(.kind == "ptx").options)] | join(" ")' | tidy
}

tidy() {
	tr -s ' ' | sed 's/ $//' | sort
}

# agree CUOBJDUMP FILE...
agree() {
	local file images=0
	for file in "${@:2}"; do
		theirs "$1" "$file" >listed 2>/dev/null
		ours "$file" | diff listed - >differences || { echo "$file" && head differences && return 1; }
		images=$((images + $(wc -l <listed)))
	done
	((images))
	echo "# $images images" >&3
}

# agree_on NAME...: every library of those packages, whether or not fatscan finds code in it.
agree_on() {
	local name files
	for name; do
		mapfile -t files < <(find "$(tree "$name")" -type f \( -name '*.so' -o -name '*.so.*' \) -not -name 'libcudnn*.so.7*')
		agree "$(library cuobjdump-12.9 cuobjdump)" "${files[@]}"
	done
}

@test "CuPy's images agree with cuobjdump 12.9" {
	agree_on cupy-9 cupy-12 cupy-13 cupy-14 cupy-cuda80 cupy-cuda13x-aarch64
}

@test "the images of the CUDA 13 libraries agree with cuobjdump 12.9" {
	agree_on cublas cudnn cufft curand cusolver cusparse nccl
}

@test "groups and Tile IR agree with cuobjdump 13.5" {
	agree "$(library cuobjdump-13.5 cuobjdump)" "$NVCC"/*-13.5.{so,fatbin}
}

@test "a CUDA 8 cuDNN that no cuobjdump reads has its 1,092 images" {
	is "$(query '.files[0] | .problems, ([.containers[] | select(.origin != "embedded").images[]] | length)' "$(library cupy-cuda80 'libcudnn*')")" "[] 1092"
}

@test "the quick look for kernels agrees with the symbol tables" {
	for name in cublas cudnn cusolver nccl cupy-cuda80 cudatoolkit-11; do
		is "$(query '[.files[].containers[] | select(.has_kernels != null) | .has_kernels == (.kernels != [])] | unique' --kernels "$(tree "$name")")" "[true]"
	done
}

@test "each package gives the inventory of its tree" {
	for name in cupy-{9,12,13,14} cudatoolkit-11 cucim-21.10 torch cupy-cuda13x{,-aarch64,-windows}; do
		inventory "$(tree "$name")" >unpacked
		grep -q . unpacked
		inventory "$(package "$name")" | cmp unpacked
	done
}

@test "the toolkit table agrees with every nvcc" {
	echo '__global__ void k() {}' >k.cu
	for version in 12.{0,1,2,4,6,8,9} 13.{0,1,2,3,4,5}; do
		compiler=$("$ROOT/scripts/fetch-nvcc" "$version")
		echo "$version"
		diff <("$compiler" --help | sed -n '/^--gpu-code/,/^--gen/p' | sed -n '/Allowed values/,$p' | grep -oP "'sm_\K\w+" | sort -u) \
			<(fatscan archs --toolkit "$version" --json | jq -r '.entries[].arch' | sort -u)
		"$compiler" -allow-unsupported-compiler -fatbin -o k.fatbin k.cu 2>/dev/null
		gives 0 fatscan archs --toolkit "$version"
		says "$(query '.files[0].containers[0].images[] | select(.kind == "ptx") | "PTX ISA \(.ptx_isa) and builds \(.arch | sub("compute"; "sm")) by default"' k.fatbin)" default
	done
}
