#!/usr/bin/env bats
# The catalog, the fixes that are tried on it, and "versions".

load helper

SITE=venv/lib/python3.12/site-packages
FLEET=(--on={v100@535,t4@550,a100@570,h100@580,rtx5090@595})

# first_command ARGUMENT...
first_command() {
	query '.summary.answers[0].causes[0].fixes[0] | select(.tried).command' "$@"
}

pins() {
	printf '%s\n' "$@" >pins.txt
	echo pins.txt
}

# make_release NAME VERSION WORDS [REQUIREMENT...]: a wheel in ./wheels.
make_release() {
	make_cuda "tree/$1/_core.so" "$3" "$(defines PyInit__core)"
	pack_wheel wheels "$1" "$2" tree "${@:4}"
}

# install_release NAME==VERSION...: as an installer would, with what each pins.
install_release() {
	local pin
	for pin; do
		rm -rf "${SITE:?}/${pin%==*}" "$SITE/${pin%==*}"-*.dist-info
		mkdir -p $SITE && bsdtar -xf wheels/"${pin/==/-}"-*.whl -C $SITE
		# shellcheck disable=SC2046 # the pins are words
		install_release $(sed -n 's/^Requires-Dist: \(.*==.*\)/\1/p' "$SITE/${pin/==/-}.dist-info/METADATA")
	done
}

@test "for a GPU that torch has dropped, the fix names the newest release that loads, and no driver" {
	gives 1 fatscan "$(pins torch==2.15.0)" --on gtx1080ti@535
	says "No driver changes that" "Run: pip install torch==2.7.1"
	never_says "use driver"
	is "$(first_command "$(pins torch==2.8.0 torchvision==0.23.0)" --on gtx1080ti@535)" "pip install torch==2.7.1 torchvision==0.22.1"
}

@test "the libraries that a change of CUDA leaves behind add nothing to its command" {
	is "$(first_command "$(pins torch==2.15.0)" "${FLEET[@]}")" "pip install torch==2.10.0"
}

@test "a fix brings the toolkit of the package's own CUDA, with all that its extra names" {
	command=$(first_command "$(pins cupy-cuda12x==14.3.0)" --on a100@580 --system none)
	is "$(grep -o 'nvidia-[a-z0-9-]*' <<<"$command" | sed 's/nvidia-//' | sort | xargs)" \
		"cublas-cu12 cuda-nvrtc-cu12 cuda-runtime-cu12 cufft-cu12 curand-cu12 cusolver-cu12 cusparse-cu12 nvjitlink-cu12"
}

@test "for an early driver, a fix brings no libraries that are packed with zstd" {
	[[ $(first_command "$(pins cupy-cuda12x==12.3.0)" --on a100@525 --system none) == *nvidia-cublas-cu12==12.[1-8].* ]]
}

@test "a fix takes no library away from another package" {
	is "$(first_command "$(pins torch==2.5.1 ctranslate2==4.4.0)" --on l4@550 --system none | grep -o '^pip install [a-z0-9]*==')" "pip install ctranslate2=="
}

@test "a fix for an import does not cost the GPU" {
	command=$(first_command "$(pins torch==2.8.0 torchvision==0.20.1)" --on rtx5090@595)
	is "$command" "pip install torchvision==0.23.0"
}

@test "a package that is recorded but overwritten is installed again by force" {
	make_nvidia build/libnccl.so.2 ncclOld ncclNew && make_cuda tree/nvidia/nccl/lib/libnccl.so.2 sm_80 "$(defines ncclOld ncclNew)"
	cp tree/nvidia/nccl/lib/libnccl.so.2 build && pack_wheel wheels nvidia-nccl-cu12 2.99.0 tree
	make_cuda $SITE/app/_core.so sm_80 "$(calls ncclNew)" build/libnccl.so.2 "$(runpath @/../nvidia/nccl/lib)"
	record_wheel $SITE app 1.0 app nvidia-nccl-cu12==2.99.0
	bsdtar -xf wheels/*.whl -C $SITE
	echo "nvidia/nccl/lib/libnccl.so.2,,$(stat -c %s build/libnccl.so.2)" >$SITE/nvidia_nccl_cu12-2.99.0.dist-info/RECORD
	make_cuda $SITE/nvidia/nccl/lib/libnccl.so.2 "padding=9000 sm_80" "$(defines ncclOld)"
	record_wheel $SITE nvidia-nccl-cu11 2.14.3 nvidia/nccl
	echo "nvidia/nccl/lib/libnccl.so.2,,$(stat -c %s $SITE/nvidia/nccl/lib/libnccl.so.2)" >$SITE/nvidia_nccl_cu11-2.14.3.dist-info/RECORD
	fatscan catalog wheels >site.jsonl
	is "$(first_command venv --catalog site.jsonl --on a100@550)" \
		"pip uninstall -y nvidia-nccl-cu11 && pip install --force-reinstall --no-deps nvidia-nccl-cu12==2.99.0"
	sed -i 's/2\.99\.0/2.98.0/' $SITE/nvidia_nccl_cu12-2.99.0.dist-info/METADATA && sed -i 's/==2.99.0//' $SITE/app-*.dist-info/METADATA
	is "$(first_command venv --catalog site.jsonl --on a100@550)" "pip uninstall -y nvidia-nccl-cu11 && pip install nvidia-nccl-cu12==2.99.0"
}

@test "the command is for the environment's own installer and Python, and a strange name never reaches it" {
	make_release solver 1.0 sm_70 && make_release solver 2.0 sm_80
	fatscan catalog wheels >site.jsonl
	install_release solver==2.0
	echo "version = 3.12.1" >venv/pyvenv.cfg
	is "$(first_command venv --catalog site.jsonl --on v100@535)" "pip --python $PWD/venv/bin/python install solver==1.0"
	put "$ROOT/README.md" $SITE/pip/__init__.py && record_wheel $SITE pip 25.0 pip
	is "$(first_command venv --catalog site.jsonl --on v100@535)" "$PWD/venv/bin/python -m pip install solver==1.0"
	echo uv >$SITE/solver-2.0.dist-info/INSTALLER
	is "$(first_command venv --catalog site.jsonl --on v100@535)" "uv pip install -p $PWD/venv solver==1.0"
	mv venv "my env"
	is "$(first_command "my env" --catalog site.jsonl --on v100@535)" "uv pip install -p '$PWD/my env' solver==1.0"
	mv "my env" "a'; b"
	is "$(first_command "a'; b" --catalog site.jsonl --on v100@535)" null
}

@test "where no release helps, that is said, with the flag for a build from source" {
	gives 1 fatscan "$(pins torch==2.8.0)" --on k10@470
	says TORCH_CUDA_ARCH_LIST=3.0 "No release in fatscan's catalog will do"
}

@test "the makers' other build comes last, and is not called tried" {
	gives 1 fatscan "$(pins torch==2.8.0)" --on gtx1080ti@580
	is "$(query '.summary.answers[0].causes[0].fixes[] | .kind, .tried' pins.txt --on gtx1080ti@580)" "releases true makers-build false"
	says "Try: pip install torch==2.8.0+cu126"
}

@test "no printed fix leaves its cause, or makes another package or target worse" {
	local lists=("sm_60 sm_70 sm_75" "sm_70 sm_80 sm_90" "toolkit=12.8 sm_75 sm_80 sm_90 sm_120" "toolkit=13.0 sm_80 sm_90 sm_120" "toolkit=12.8 compute_75" "toolkit=11.8 sm_60 sm_70 sm_80")
	local machines=(p100@535 v100@470 t4@550 a100@535 h100@580 rtx5090@595) tried=0
	local ranks='{none: 0, loads: 1, limited: 2, unknown: 3, fails: 4}'
	for seed in {1..8}; do
		RANDOM=$seed
		rm -rf wheels
		for version in 1 2 3; do
			make_release core $version.0 "${lists[RANDOM % 6]}"
			make_release plugin $version.0 "${lists[RANDOM % 6]}" core==$version.0
			make_release other $version.0 "${lists[RANDOM % 6]}" "core<$((version + 2))"
		done
		fatscan catalog wheels >site.jsonl
		for _ in 1 2 3 4; do
			rm -rf venv
			version=$((RANDOM % 3 + 1))
			install_release plugin==$version.0 other==$((version + RANDOM % (4 - version))).0
			options=(--catalog site.jsonl --on "${machines[RANDOM % 6]}" --on "${machines[RANDOM % 6]}")
			fatscan --json venv "${options[@]}" >before.json || (($? == 1))
			command=$(jq -r 'first(.summary.answers[].causes[].fixes[] | select(.tried and .command).command)' before.json)
			[[ $command ]] || continue
			echo "seed $seed, ${options[*]}: $command"
			read -ra words <<<"${command#pip install }"
			install_release "${words[@]}"
			fatscan --json venv "${options[@]}" >after.json || (($? == 1))
			jq -e --slurpfile after after.json --arg command "$command" "$ranks as \$rank |
				def rank_of(\$name; \$i): \$rank[.summary.packages[] | select(.name == \$name).answers[\$i].answer];
				. as \$before | [range(2) as \$i | (\"core\", \"plugin\", \"other\") as \$name |
					(\$after[0] | rank_of(\$name; \$i)) as \$now | \$now <= (\$before | rank_of(\$name; \$i)) and
					(\$now < 4 or all(\$before.summary.answers[\$i].causes[]; .package.name != \$name or .fixes[0].command != \$command))] |
				length == 6 and all" before.json
			tried=$((tried + 1))
		done
	done
	((tried > 8))
}

@test "versions gives the newest set for a fleet, and names a conflict" {
	gives 0 fatscan versions torch torchvision "${FLEET[@]}"
	says "pip install torch==2.10.0 torchvision==0.25.0"
	is "$(query '.newest.releases[].version' versions torch torchvision "${FLEET[@]}")" "2.10.0 0.25.0"
	gives 1 fatscan versions torch torchvision --on gtx1080ti@535 --on rtx5090@595
	says "No release loads on both GTX 1080 Ti@535 and RTX 5090@595"
	gives 3 fatscan versions torhc --on a100
	says "the nearest is torch"
}

@test "versions names the driver that would settle a conflict, and judges releases in an environment" {
	make_release solver 1.0 "sm_80" && make_release solver 2.0 "toolkit=13.0 sm_80 sm_120"
	make_release app 1.0 sm_80 "solver<2"
	fatscan catalog wheels/solver* >site.jsonl
	gives 1 fatscan versions solver --catalog site.jsonl --on a100@535 --on rtx5090@595
	says "with driver 580 on A100@535, solver 2.0 loads on all"
	install_release solver==1.0 app==1.0
	is "$(query '.newest.releases[0].version' versions solver --catalog site.jsonl --on a100@580)" 2.0
	gives 0 fatscan versions solver --in venv --catalog site.jsonl --on a100@580
	says "solver 1.0 is the newest" "installed already" "app 1.0 is not known to go with"
}

@test "a record, whole or compact, gives the answers of its wheel" {
	for library in "$NVCC"/lib{demo-12.4,demo-13.0,gap-12.4,rdc-ptx-12.9,managed-12.9,tile-13.5}.so "$RECREATED/libcucim.so"; do
		rm -rf wheels
		make_wheel wheels demo 1.0 "$library"
		fatscan catalog wheels >whole.jsonl && fatscan catalog --compact whole.jsonl >compact.jsonl
		targets=(--on={p100,v100,t4,a100,h100,b200,rtx5090}@{460,535,570,580,595})
		for catalog in whole compact; do
			is "$(answers "$(pins demo==1.0)" --catalog $catalog.jsonl "${targets[@]}")" "$(answers wheels "${targets[@]}")"
		done
	done
}

@test "a damaged catalog is a clear error" {
	make_release solver 1.0 sm_80 && make_release solver 2.0 sm_80
	fatscan catalog wheels >site.jsonl
	head -n 2 site.jsonl >short && head -c -9 site.jsonl >torn && sed 1d site.jsonl >headless && sed 's/sm_80/sm_x/' site.jsonl >wrong && : >empty
	for catalog in short torn headless wrong empty missing; do
		gives 3 fatscan "$(pins solver==1.0)" --catalog $catalog --on a100
		says "fatscan: $catalog: "
	done
	gives 3 fatscan catalog "$DEMO"
}

@test "a release that leaves CUDA to the machine asks for one major of it, and versions says so" {
	gives 0 fatscan "$(pins tensorflow==2.13.1)" --on a100@550
	says "libcublas.so.11, libcudart.so.11.0, libcudnn.so.8"
	gives 0 fatscan versions tensorflow --on a100@550
	says "if the machine has libcublas.so.12" "tensorflow[and-cuda]"
}
