#!/usr/bin/env bats
# The first screen, for someone who has never heard of a fat binary; and the steps after it.

load helper

SITE=venv/lib/python3.12/site-packages

@test "whoever installed a package reads no word of the trade, until -v" {
	for case in "sm_80 sm_90:t4@550" "toolkit=12.8 compute_80:h100@550" "toolkit=13.0 sm_80:a100@550" "zstd sm_80:a100@535" \
		"sm_75 sm_80 sm_90 | sm_75 sm_80 sm_90 | sm_75 sm_90:a100@550" "compute_80:h100@550"; do
		make_cuda $SITE/app/_core.so "${case%:*}"
		record_wheel $SITE app 1.0 app
		run fatscan venv --on "${case#*:}"
		echo "$output"
		says "app 1.0" "(compute capability "
		output=$(grep -v Error: <<<"$output")
		for word in SASS PTX ISA sm_ compute_ container zstd JIT cudaError; do never_says $word; done
		fits 80 24
		run fatscan venv --on "${case#*:}" -v
		says container
	done
}

@test "a fleet starts with its count and grid, and machines that fail alike share a cause" {
	echo torch==2.15.0 >pins
	gives 1 fatscan pins --on={v100@535,t4@550,a100@570,h100@580,rtx5090@595}
	is "${lines[0]}" "3 of 5 machines fail, 2 load it."
	says "FAILS T4, driver 550 fails" "On T4@550 and A100@570:"
	is "$(grep -c "pip install torch==2.10.0" <<<"$output")" 1
	fits 80 24
	gives 1 fatscan pins --on={v100@535,t4@550,a100@570} --format markdown
	says "3 of 3 machines fail." "| FAILS | T4, driver 550 | fails |"
	fatscan pins --on={v100@535,t4@550,a100@570} --format html >page.html || (($? == 1))
	is "$(grep -oE 'class="(count|grid|answer)"' page.html | uniq | head -n 3 | xargs)" "class=count class=grid class=answer"
	fatscan pins --on={h100@580,t4@550,l4@580} --format html >page.html || (($? == 1))
	is "$(grep -oP 'class="answer"><span class="tag \K\w+' page.html | xargs)" "fails loads"
	gives 1 fatscan pins --on={v100,t4,a100,l4,h100}@{535,550,570,580}
	says "and 8 more machines, none of them worse"
}

@test "-v is a few screens for torch, and -vv leaves nothing out" {
	echo torch==2.15.0 >pins
	gives 1 fatscan pins --on gtx1080ti@535 -v
	says libtorch_cuda.so sm_75 "libcublas.so.13: nvidia/cu13/lib/libcublas.so.13" "-vv shows"
	fits 1000 120
	gives 1 fatscan pins --on gtx1080ti@535 -vv
	says "libcusolverMg.so.12: ELF"
}

@test "a maintainer gets each GPU's oldest driver, and the bound for conda" {
	make_wheel dist demo 1.0 "$DEMO"
	gives 0 fatscan dist/*.whl --format markdown
	# shellcheck disable=SC2016 # these are Markdown's
	says "| A100 | 8.0 | 525 (CUDA 12.0) |" "| B200 | 10.0 | 565 (CUDA 12.7) | compiled at the first start |" '`__cuda >=12.0`'
	never_says "| V100"
}

@test "an optional library is listed with the GPUs that it serves" {
	make_cuda $SITE/app/_core.so "sm_70 sm_80" && record_wheel $SITE app 1.0 app
	make_cuda $SITE/sparse/libcusparseLt.so.0 "sm_80 compute_80" && record_wheel $SITE sparse 0.8 sparse
	gives 0 fatscan venv
	says "525 8.0 and later"
}
