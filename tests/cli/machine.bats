#!/usr/bin/env bats
# Described machines, the stand-in driver, trial loads and the GPU kit.
# shellcheck disable=SC2030,SC2031 # what a test exports is meant for it alone

load helper

targets() {
	query '.targets[] | "\(.count)x\(.cc)@\(.driver)"' machine "$@"
}

declare -gA DESCRIBED=(
	[smi-470.txt]="1x7.5@470.82.01 1x8.0@470.82.01"
	[smi-550.txt]="2x9.0@550.54.15"
	[smi-610.txt]="1x12.0@610.43.02"
	[cupy.txt]="1x7.5@535 1x8.9@535"
	[collect-env.txt]="2x9.0@535.104.05"
	[device-query.txt]="1x6.1@535 1x8.7@535"
	[fleet.csv]="2x8.0@535.183.01 1x7.0@470.256.02 1x8.9@580.65.06"
	[no-header.csv]="1x8.0@545.23.08 1x7.5@470.82.01"
)

@test "each form of description gives its targets, also when saved as JSON" {
	for name in "${!DESCRIBED[@]}"; do
		gives 0 fatscan machine "$MACHINES/$name"
		is "$(targets "$MACHINES/$name")" "${DESCRIBED[$name]}"
		is "$(fatscan machine --json "$MACHINES/$name" | targets -)" "${DESCRIBED[$name]}"
	done
}

@test "each form reads the same as people paste it" {
	# shellcheck disable=SC2016 # these are sed's
	for edit in 's/$/\r/' '1s/^/\xef\xbb\xbf/' 's/^/> /' 's/^/    /' 'G' 's/.*/\L&/' 's/.*/\U&/' 's/  */ /g' 's/.*/\x1b[1;32m&\x1b[0m/' \
		'1s/^/Hi, it fails for me. I built it with CUDA 11.8:\n```\n/; $s/$/\n```\nThanks/'; do
		for name in "${!DESCRIBED[@]}"; do
			echo "$name: $edit"
			is "$(sed "$edit" "$MACHINES/$name" | targets -)" "${DESCRIBED[$name]}"
		done
	done
}

@test "a paste that lost its newlines is read" {
	for name in smi-550.txt collect-env.txt; do
		is "$(tr '\n' ' ' <"$MACHINES/$name" | targets -)" "${DESCRIBED[$name]}"
	done
}

@test "CSV may have other separators and another order" {
	for edit in 's/, /;/g' 's/, /\t/g' 's/, /","/g; s/.*/"&"/' 's/\(.*\), \(.*\), \(.*\)/\3,\1,\2/'; do
		is "$(sed "$edit" "$MACHINES/fleet.csv" | targets -)" "${DESCRIBED[fleet.csv]}"
	done
}

@test "what is missing is asked for or shown as assumed, and the other rows stand" {
	grep -v 'Driver Version' "$MACHINES/smi-550.txt" >no-driver
	gives 0 fatscan machine no-driver
	says H100 "(assumed)"
	sed 's/NVIDIA A100-SXM\.\.\./NVIDIA GeForce .../' "$MACHINES/smi-470.txt" >cut-name
	gives 3 fatscan machine cut-name
	says query-gpu T4
	{ cat "$MACHINES/fleet.csv" && echo "NVIDIA H100 PCIe"; } >broken.csv
	gives 3 fatscan machine broken.csv
	is "$(targets broken.csv)" "${DESCRIBED[fleet.csv]}"
	sed 's/GRID T4-4C/Graphics Device/' "$MACHINES/no-header.csv" >unknown.csv
	gives 3 fatscan machine unknown.csv
	says "Graphics Device" A100
	echo "it does not work" >chatter
	gives 3 fatscan "$DEMO" --machine chatter
}

@test "several machines give one answer for each distinct target" {
	gives 1 fatscan "$DEMO" "$GAP" --machine "$MACHINES/fleet.csv" --machine "$MACHINES/smi-550.txt" --machine "$MACHINES/fleet.csv"
	says "4 x A100, driver 535" "2 x V100, driver 470" "2 x L40S, driver 580" "2 x H100, driver 550"
}

@test "this machine's mixed GPUs are the default targets, with its variables" {
	export STAND_IN_INIT=0 STAND_IN_GPUS="NVIDIA H100 PCIe=90;Tesla V100=70;NVIDIA H100 PCIe=90"
	is "$(targets)" "2x9.0@535 1x7.0@535"
	is "$(query '.files[0].verdicts[].verdict' "$DEMO")" "native fails"
	is "$(CUDA_FORCE_PTX_JIT=1 query '.files[0].verdicts[0].error' "$DEMO")" cudaErrorUnsupportedPtxVersion
	CUDA_MODULE_LOADING=EAGER gives 0 fatscan machine
	says stand-in/libcuda.so.1 "ISA 8.2" "eager, by CUDA_MODULE_LOADING"
}

@test "where nothing shows a GPU, a driver in trouble is named, the report still comes, and one that gives no answer is no pass" {
	for row in 0:34:stub "0:100:no GPU" 3:803:cudaErrorSystemDriverMismatch 3:crash:crashed 3:hang:hung 3:999:cudaErrorUnknown; do
		IFS=: read -r code trouble words <<<"$row"
		STAND_IN_INIT=$trouble gives "$code" fatscan --timeout 1 "$DEMO"
		says sm_80 "$words"
		STAND_IN_INIT=$trouble gives "$code" fatscan -q --timeout 1 "$DEMO"
		STAND_IN_INIT=$trouble run fatscan machine --timeout 1
		says "$words"
	done
}

# This machine's own libraries count when it is the target.
install_runtime() {
	add_runtime system
	LD_LIBRARY_PATH+=:$PWD/system
}

@test "--verify shows agreement on each distinct GPU" {
	install_runtime
	STAND_IN_INIT=0 STAND_IN_GPUS="H100=90;T4=75;T4=75" gives 0 fatscan --verify "$DEMO"
	says "on H100: 2 containers as predicted" "on T4: 2 containers as predicted"
	STAND_IN_INIT=0 STAND_IN_GPUS=V100=70 STAND_IN_LOAD=209 gives 1 fatscan --verify "$DEMO"
	never_says DIFFERS
}

@test "--verify makes a disagreement a finding, either way round, with the driver's log" {
	STAND_IN_INIT=0 STAND_IN_LOAD=218 gives 1 fatscan --verify "$DEMO"
	says DIFFERS "predicted native" cudaErrorInvalidPtx "JIT log"
	STAND_IN_INIT=0 STAND_IN_GPUS=A100=80 gives 1 fatscan --verify "$GAP"
	says DIFFERS "the driver loaded it"
}

@test "a crash or hang of the driver costs that container only" {
	write-fatbin "kernel=first sm_90 | kernel=poison sm_90 | kernel=last sm_90" >three.fatbin
	export STAND_IN_INIT=0 STAND_IN_ONLY=poison
	is "$(STAND_IN_LOAD=crash query '.files[0].containers[].loads[0].trial.state' --verify three.fatbin)" "answered crashed answered"
	is "$(STAND_IN_LOAD=hang query '.files[0].containers[].loads[0].trial.state' --verify --timeout 2 three.fatbin)" "answered hung answered"
	STAND_IN_LOAD=crash gives 3 fatscan --verify three.fatbin
	STAND_IN_LOAD=2 gives 3 fatscan --verify three.fatbin
}

@test "--verify says where a trial cannot tell, and exits 3 without a GPU" {
	install_runtime
	STAND_IN_INIT=0 STAND_IN_VERSION=12090 STAND_IN_LOAD=209 gives 0 fatscan --verify "$NVCC/librdc-ptx-12.9.so"
	says "cannot tell" "rule 11"
	gives 3 fatscan --verify "$DEMO"
}

# A kit of a few cases, since the whole one needs toolkits to build.
make_small_kit() {
	mkdir kit
	cp "$ROOT/tests/gpu-kit/run" "$BUILD/fatscan" kit
	cp "$BUILD/gpu-runner" kit/runner
	write-fatbin "sm_80" >kit/ampere.fatbin
	printf '%s\n' "G16 machine - -" "G16 verify ampere.fatbin -" "G3 module ampere.fatbin -" >kit/cases
	(cd kit && fatscan --json --on 9.0 ampere.fatbin | jq .files >files.json)
}

@test "the GPU kit says when there is no GPU" {
	make_small_kit
	gives 3 kit/run
	says "no GPU"
}

@test "a replay of the kit's results fails when the driver did otherwise" {
	make_small_kit
	STAND_IN_INIT=0 STAND_IN_LOAD=209 kit/run right.json
	gives 0 "$ROOT/scripts/replay-hardware" fatscan right.json
	says "3 agrees"
	STAND_IN_INIT=0 STAND_IN_LOAD=200 kit/run wrong.json
	gives 1 "$ROOT/scripts/replay-hardware" fatscan wrong.json
	says "DISAGREES G3" "DISAGREES G16"
}

@test "the kit leaves valid JSON when it is stopped, and goes on from there" {
	make_small_kit
	mkdir driver && cp "$BUILD/stand-in/libcuda.so.1" driver/libcuda.so.535.54.03 && ln -s libcuda.so.535.54.03 driver/libcuda.so.1
	export STAND_IN_INIT=0 STAND_IN_LOAD=209 LD_LIBRARY_PATH=$PWD/driver
	KIT_SECONDS=0 gives 0 kit/run results.json
	says "Start it again"
	STAND_IN_LOAD=hang gives 137 timeout -s KILL 2 sh -c 'exec kit/run results.json >/dev/null 2>&1 3>&-'
	is "$(jq -c '[.targets[0].driver, .cases, .results[].mode]' results.json)" '["535.54.03",3,"machine"]'
	gives 0 kit/run results.json
	says "Running 2 of 3"
	STAND_IN_GPUS=T4=75 gives 2 kit/run results.json
	gives 0 "$ROOT/scripts/keep-hardware-results" results.json kept
	says "3 agrees"
	is "$(ls kept/*)" kit-535.54.03.json
}

@test "the kit's random containers and runtimes become tables" {
	make_small_kit
	write-fatbin "sm_90 | kernel=poison sm_80" >kit/random.fatbin
	echo '["sm_90@12.0/raw", "sm_80@12.0/raw"]' >kit/random.fatbin.json
	make_cuda kit/runtime.so "" 'int cudaMalloc(void) { return 222; }'
	make_cuda kit/spread/11.3/no-kernel/libgood.so "" 'int launch(void) { return 0; }'
	make_cuda kit/spread/11.3/no-kernel/libbad.so ""
	printf '%s\n' "G17 selection random.fatbin -" "G18 spread spread/11.3/no-kernel ./runtime.so OPEN_AFTER=1" >>kit/cases
	STAND_IN_INIT=0 STAND_IN_ONLY=poison STAND_IN_LOAD=209 STAND_IN_MARKER=1 kit/run results.json
	run "$ROOT/scripts/keep-hardware-results" results.json kept
	is "$(cat kept/*/selection-cuda12.2.tsv)" $'# on: 9.0\nimages\tcuda12.2\nsm_90@12.0/raw\t#1\nsm_80@12.0/raw\t209'
	is "$(tail -n 1 kept/*/spread-cuda12.2.tsv)" $'11.3\tno-kernel\t-\tafter\t222\t0\t-'
}

@test "the replay compares the error of a runtime that is too new" {
	(cd "$NVCC" && fatscan list --json libdemo-13.0.so) | jq '{schema, files, targets: [{cc: "9.0", cuda: "12.2"}],
		results: [{experiment: "G6", mode: "runtime", file: "libdemo-13.0.so", env: "", before: 35, after: 35}]}' >right.json
	gives 0 "$ROOT/scripts/replay-hardware" fatscan right.json
	says "1 agrees"
	jq '.results[0].before = 0' right.json >wrong.json
	gives 1 "$ROOT/scripts/replay-hardware" fatscan wrong.json
}

@test "the rules agree with every result from hardware" {
	for file in "$ROOT"/testdata/hardware/*/kit-*.json; do
		gives 0 "$ROOT/scripts/replay-hardware" fatscan "$file"
		[[ $output =~ [0-9]{3}\ agrees ]]
	done
}

@test "programs from four releases of nvcc did on an H100 what is predicted" {
	# The three statuses: an allocation fails only by an error that spreads, and main.cu's container comes first.
	# shellcheck disable=SC2016 # these are jq's
	local statuses='def code: {cudaErrorNoKernelImageForDevice: 209, cudaErrorUnsupportedPtxVersion: 222, cudaErrorSymbolNotFound: 500}[. // ""] // 0;
		.files[] | ((.verdicts[0] | select(.scope == "process").error | code) // 0) as $spread |
		([.containers[] | select(.origin == "registered")][0].loads[0].error | code) as $launch |
		"\(.path)\t\($spread) \(if $spread > 0 then $spread else $launch end) \($spread)"'
	local folder=$ROOT/testdata/hardware/h100 column driver loading
	for column in 3:580 4:595; do
		driver=${column#*:}
		for loading in - EAGER; do
			awk -F '\t' -v loading=$loading -v at="${column%:*}" '$2 == loading && $at != "-" { print $1 "\t" $at }' "$folder/programs.tsv" | sort >seen
			run fatscan list --json --on "h100@$driver" --env "CUDA_MODULE_LOADING=${loading/-/LAZY}" "$folder/programs.json"
			jq -r "$statuses" <<<"$output" | sort >predicted
			is "$(comm -23 seen predicted)" ""
			(($(wc -l <seen) >= 79))
		done
	done
}
