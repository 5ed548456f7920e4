#!/usr/bin/env bats
# check and size on projects that build different sources for different GPUs.

load helper

@test "vLLM adopts the gate in at most 100 lines, and then passes" {
	gives 0 fatscan check --init "$(wheel vllm==0.9.1)"
	(($(wc -l <.fatscan.yaml) <= 100))
	gives 0 fatscan check "$(wheel vllm==0.9.1)"
}

@test "xformers gets one finding for each fact, a size limit and advice" {
	xformers=$(wheel xformers==0.0.32.post2)
	gives 1 fatscan check --arch "7.5;8.0;9.0a" "$xformers"
	[[ $(query '[.findings[] | select(.rule == "arch-missing")] | length' check --arch "7.5;8.0;9.0a" "$xformers") == [12] ]]
	gives 1 fatscan check --max-size 50MB "$xformers"
	says max-size
	is "$(query '.advice[].kind | select(. == "zstd")' size "$xformers")" zstd
}

@test "the manual's GitHub Actions job passes actionlint" {
	example fatscan-check.1 '^name: CUDA gate' >gate.yaml
	grep -q 'fatscan check' gate.yaml
	"$(tree_of_tool actionlint)/bin/actionlint" gate.yaml
}
