#!/usr/bin/env bats
# The manual, --help and the completions against the tool.

load helper

COMMANDS=("" list extract check diff size archs machine versions catalog)

# make_environment FOLDER NVJITLINK-VERSION SYMBOL...
make_environment() {
	local site=$1/lib/python3.12/site-packages
	make_nvidia "$site/nvidia/nvjitlink/libnvJitLink.so.12" __nvJitLinkComplete_12_{1,4}
	make_cuda "$site/solver/libsolver.so" "toolkit=12.4 sm_75 sm_80 sm_90" "$(calls __nvJitLinkComplete_12_4)" "$site"/nvidia/*/*.so.12 \
		"$(runpath @/../nvidia/nvjitlink)"
	make_nvidia "$site/nvidia/nvjitlink/libnvJitLink.so.12" "${@:3}"
	record_wheel "$site" nvidia-nvjitlink-cu12 "$2" nvidia/nvjitlink
	record_wheel "$site" solver 2.1 solver nvidia-nvjitlink-cu12==12.4.127
}

# The files that the examples speak of.
make_scene() {
	make_environment venv 12.4.127 __nvJitLinkComplete_12_{1,4}
	make_environment broken-venv 12.1.105 __nvJitLinkComplete_12_1
	make_nvidia cuda-12.1/lib64/libnvJitLink.so.12 __nvJitLinkComplete_12_1
	make_compat compat/usr/local/cuda/compat/libcuda.so.580.65.06 13.0 535,550,570,580
	put "$NVCC/libdemo-13.0.so" app/opt/app/libapp.so
	make_image app.tar "compat app" LD_LIBRARY_PATH=/usr/local/cuda/compat
	cp "$RECREATED/libcucim.so" "$MACHINES/fleet.csv" .
	cp "$MACHINES/smi-550.txt" nvidia-smi.txt
	cp "$GAP" libgap.so
	for path in libdemo.so cuda12/libdemo.so prefix/lib/libdemo.so software/solver/lib/libsolver.so; do
		put "$DEMO" "$path"
	done
	put "$NVCC/libdemo-13.0.so" cuda13/libdemo.so
	put "$NVCC/libdemo-13.0.so" software/render/lib/librender.so
	make_wheel old demo_cu12 1.0 "$DEMO"
	make_wheel dist demo_cu12 1.1 "$DEMO"
	fatscan --json old >last-release.json
	echo torch==2.5.1 >old.txt
	echo torch==2.15.0 >new.txt
	printf '%s\n' 'GPU 0: NVIDIA GeForce GTX 1080 Ti' 'Nvidia driver version: 570.133.07' '[pip3] torch==2.8.0' '[pip3] torchvision==0.23.0' >report.txt
	make_conda channel/linux-64/demo-1.1-cuda12_0.conda "$DEMO" "cuda-version >=12.4,<13"
	export PREFIX=$PWD/prefix GITHUB_STEP_SUMMARY=summary.md PYTHON_PID=$BASHPID
}

# run_examples FILE: an example that shows its output must print just that, and any other must give an answer.
run_examples() {
	local line command='' expected='' count=0
	while IFS= read -r line; do
		if [[ $line == '> '* ]]; then
			command+=$'\n'${line#> }
		elif [[ $line == '$ '* || $line == .EE ]]; then
			if [[ $command ]]; then
				echo "\$ $command"
				status=0 count=$((count + 1))
				eval "$command" >printed 2>&1 </dev/null || status=$?
				if [[ $expected ]]; then diff <(printf %s "$expected") printed; else is "$status" 0; fi
			fi
			command='' expected=''
			[[ $line != '$ '* ]] || command=${line#$ }
		else
			expected+=$line$'\n'
		fi
	done < <(plain "$1")
	((count))
}

options_in() {
	grep -oE -- '(^|[^a-z-])--[a-z-]+' | grep -oE -- '--[a-z-]+' | sort -u
}

help_options() {
	fatscan ${1:+"$1"} --help | grep -oE '^  (-., )?--[a-z-]+' | options_in
}

@test "every example in the manual runs, and prints what it shows" {
	make_scene
	for page in "$ROOT"/man/*.1 "$ROOT"/man/fatscan-{json.5,links.7,images.7,pins.7}; do
		run_examples "$page"
	done
}

@test "the example of the settings is read whole" {
	make_scene
	example fatscan.yaml.5 '^arch:' >.fatscan.yaml
	is "$(query '.passed, .unused_overrides[].pattern' check dist)" "true *hopper* vendored/*.so"
}

@test "the manual's Slurm array saves reports that can be judged" {
	make_scene
	mkdir reports
	find channel -name '*.conda' >packages.txt
	example fatscan.1 '^#!/bin/sh' >task
	for task in 0 1; do SLURM_ARRAY_TASK_ID=$task sh task; done
	gives 1 fatscan reports/*.json --on v100@470
	says "demo 1.1 was not built for this GPU"
}

@test "each command's page has the options of its --help, and no others" {
	for command in "${COMMANDS[@]}"; do
		plain "$ROOT/man/fatscan${command:+-$command}.1" | awk '/^\.SH/ { on = /OPTIONS/ } on' | options_in >documented
		diff <(help_options "$command") documented
	done
}

@test "bash and fish complete the options of --help" {
	needs fish
	for command in "${COMMANDS[@]}"; do
		# shellcheck disable=SC2016 # the inner shell expands it
		bash -c 'source "$1"; COMP_WORDS=(fatscan $2 --); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _fatscan fatscan -- "${2:-fatscan}"
			printf "%s\n" "${COMPREPLY[@]}"' bash "$BUILD/completions/fatscan.bash" "$command" | options_in >offered
		diff <(help_options "$command") offered
		HOME=$PWD fish --no-config -c "source $BUILD/completions/fatscan.fish; complete -C 'fatscan $command --'" | cut -f 1 | options_in >offered
		diff <(help_options "$command") offered
	done
}

@test "zsh completes the options of --help" {
	needs zsh
	for command in "${COMMANDS[@]}"; do
		zsh -fc "_arguments() { print -l -- \"\$@\"; }; _alternative _describe _files() { :; }; words=(fatscan $command --); CURRENT=\$#words
			_fatscan() { source $BUILD/completions/fatscan.zsh; }; _fatscan" | sed 's/\[.*//' | options_in >offered
		diff <(help_options "$command") offered
	done
}

@test "the manual has every JSON key, rule and assumption" {
	make_scene
	{
		STAND_IN_INIT=0 STAND_IN_GPUS="A100=80" fatscan --json --kernels --verify "$NVCC" dist libcucim.so missing
		fatscan --json --each --on h100@535 --on t4@470 "$NVCC" broken-venv app.tar
		fatscan check --json --arch 80 --write-baseline baseline.json libgap.so
		cat baseline.json
		fatscan diff --json cuda12 cuda13
		fatscan size --json --by kernel --drop 80 libdemo.so
		fatscan archs --json --toolkit 11.7 90
		fatscan machine --json fleet.csv
		fatscan extract --json -o images libdemo.so
		fatscan versions --json torch --on gtx1080ti@535 --on rtx5090@595
		fatscan diff --json old.txt new.txt --on a100@535
		fatscan --json new.txt --on a100@535 | jq '.installed_packages'
		fatscan catalog dist
	} 2>/dev/null >documents || true
	is "$(jq -s length documents)" 14
	for key in $(jq -r 'walk(if type == "object" then (.imports, .needed_versions, .imports_by_version, .versioned_exports | objects) = null else . end) | .. | objects | keys[]' documents | sort -u); do
		grep -qF "\\fB${key//-/\\-}\\fR" "$ROOT/man/fatscan-json.5" || is "$key" documented
	done
	for table in audit/rule.c:rule_table:check.1 model/prediction.c:{reason_names:json.5,assumption_names:rules.7} \
		{model/fix.c:fix_kind_names,stack/{exclusion.c:exclusion_names,code.c:extent_names},loader/graph.c:found_by_names}:json.5; do
		IFS=: read -r file array page <<<"$table"
		names=$(sed -n "/ $array\[[A-Z_]*\] =/,/};/p" "$ROOT/src/$file" | grep -oP '"\K[a-z-]+(?=")')
		[[ $names ]]
		for name in $names; do
			grep -qF "\\fB${name//-/\\-}\\fR" "$ROOT/man/fatscan-$page" || is "$name" documented
		done
	done
	kinds=$(sed -n '/fault_kind kinds\[\] =/,/^};/p' "$ROOT"/src/faults/*.c | grep -oP '^\t(\{ |KIND\()"\K[a-z-]+')
	(($(wc -w <<<"$kinds") > 40))
	for name in $kinds; do
		grep -qF "\\fB${name//-/\\-}\\fR" "$ROOT"/man/fatscan-{json.5,links.7,images.7,pins.7,machine.1} || is "$name" documented
	done
}

@test "the library's example builds against an install, as C99 and C++, and runs" {
	needs c++
	make -s -C "$ROOT" BUILD="$BUILD" install PREFIX="$PWD/prefix"
	example libfatscan.3 '^#include' >verdicts.c
	read -ra flags < <(PKG_CONFIG_PATH=prefix/lib/pkgconfig pkg-config --cflags --libs fatscan)
	cc -std=c99 -pedantic -Wall -Wextra -Werror -o from-c verdicts.c "${flags[@]}"
	c++ -std=c++11 -pedantic -Wall -Wextra -Werror -o from-c++ -x c++ verdicts.c "${flags[@]}"
	example libfatscan.3 '^/. answer' >answer.c
	cc -std=c99 -pedantic -Wall -Wextra -Werror -o answer answer.c "${flags[@]}"
	LD_LIBRARY_PATH=prefix/lib gives 1 ./answer "RTX 3090@460" "$RECREATED/libcucim.so"
	says fails "needs a newer driver"
	for program in from-c from-c++; do
		LD_LIBRARY_PATH=prefix/lib gives 0 "./$program" "RTX 3090@460" "$RECREATED/libcucim.so"
		says "libcucim.so: fails cudaErrorUnsupportedPtxVersion"
		LD_LIBRARY_PATH=prefix/lib gives 3 "./$program" h100 missing.so
	done
}

@test "the README's samples are the tool's output" {
	awk '/^```/ { file = "" } /^\$ / { file = "sample" ++count } file { print >file }' "$ROOT/README.md"
	for sample in sample1 sample2; do
		is "$(COLUMNS=80 bash -c "$(sed -n '1s/^\$ //p' $sample)")" "$(sed 1d $sample)"
	done
}
