#!/usr/bin/env bats
# Lists of pins and pasted reports, judged from records.

load helper

FLEET=(--on={v100@535,t4@550,a100@570,h100@580,rtx5090@595})
OF_2_5="loads loads loads loads fails"

@test "each tool's list gives the same answers, however it was saved" {
	printf 'torch==2.5.1\ntorchvision==0.20.1\n' >freeze
	printf 'Package     Version\n----------- -------\ntorch       2.5.1\ntorchvision 0.20.1\n' >table
	printf '# via app\n--index-url https://pypi.org/simple\n-e .\ntorch==2.5.1 ; sys_platform == "linux" \\\n    --config-settings=a=b\n    # via torchvision\ncolorama==0.4.6 ; sys_platform == "win32"\ntorchvision[video]==0.20.1\n' >compiled
	printf '# packages in environment at /opt/conda:\n#\n# Name  Version  Build  Channel\ntorch  2.5.1  pypi_0  pypi\ntorchvision  0.20.1  pypi_0  pypi\n' >conda
	jq -n '{pip_version: "24.0", install: [{metadata: {name: "torch", version: "2.5.1"}}, {metadata: {name: "torchvision", version: "0.20.1"}}]}' >report
	jq -n '[{name: "torch", version: "2.5.1"}, {name: "torchvision", version: "0.20.1"}]' >json
	for list in freeze table compiled conda report json; do
		sed 's/$/\r/' $list >crlf && iconv -t UTF-16 crlf >utf16 && printf '\xef\xbb\xbf' | cat - $list >marked
		sed G $list | sed 's/torchvision/TorchVision/' >spaced
		for form in $list crlf utf16 marked spaced; do
			is "$list $form $(answers "$form" "${FLEET[@]}")" "$list $form $OF_2_5"
		done
	done
	printf '%s\n' 'My packages:' '```' '> torch == 2.5.1' '```' >pasted
	is "$(answers pasted "${FLEET[@]}") $(answers - "${FLEET[@]}" <freeze)" "$OF_2_5 $OF_2_5"
}

@test "what has no record is never fine, and only a certain failure is an answer" {
	for pin in mystery==1.0 torchvision==0.20.1+own torchvision==0.20.99 'torchvision @ file:///a.whl'; do
		printf 'torch==2.5.1\n%s\n' "$pin" >pins
		is "$(answers pins --on a100@570 --on rtx5090@595)" "unknown fails"
	done
	gives 3 fatscan pins --on a100@570
	says "torchvision was not read" --fetch
	gives 3 fatscan check pins --on a100@570
	gives 0 fatscan pins --on a100@570 --ignore torchvision
	printf '# Name  Version  Build  Channel\ntorch  2.5.1  cuda126_py312  conda-forge\n' >conda
	is "$(answers conda --on rtx5090@595)" unknown
}

@test "a range, two versions, an included file and too many pins are refused with the cause" {
	printf 'numpy==2.0.0\ntorch>=2.5\n' >range && printf 'torch==2.5.1\ntorch==2.6.0\n' >both && printf -- '-r base.txt\ntorch==2.5.1\n' >include
	seq -f 'p%g==1' 10001 >many
	for case in 'range:uv pip compile' 'both:--python' 'include:includes another file' 'many:10,000'; do
		gives 3 fatscan "${case%%:*}" --on a100
		says "${case#*:}"
	done
	printf 'torch==2.5.1; python_version < "3.12"\ntorch==2.8.0; python_version >= "3.12"\n' >forks
	is "$(answers forks --python 3.11 --on rtx5090@595) $(answers forks --python 3.12 --on rtx5090@595)" "fails loads"
}

@test "a pasted report gives its machine, cause and command" {
	cat >report.txt <<-'END'
		It crashes, see below. Thanks!
		PyTorch version: 2.8.0+cu128
		Python version: 3.12.3 (main, Jun 18 2025, 17:59:45) [GCC 13.3.0] (64-bit runtime)
		Python platform: Linux-6.8.0-generic-x86_64-with-glibc2.39
		GPU models and configuration: GPU 0: NVIDIA GeForce GTX 1080 Ti
		Nvidia driver version: 570.133.07

		Versions of relevant libraries:
		[pip3] numpy==2.3.2
		[pip3] nvidia-cublas-cu12==12.8.4.1
		[pip3] torch==2.8.0
		[pip3] torchvision==0.23.0
		[pip3] triton==3.4.0
		[conda] Could not collect
	END
	gives 1 fatscan report.txt
	says "GTX 1080 Ti" "torch 2.8.0 was not built for this GPU" "pip install torch==2.7.1 torchvision==0.22.1"
	fits 80 24
}

@test "diff with machines speaks of packages, and fails only if one is worse off" {
	echo torch==2.5.1 >old && echo torch==2.15.0 >new
	gives 1 fatscan diff old new "${FLEET[@]}"
	says "torch 2.5.1 to 2.15.0 is worse for 3 of 5 machines: V100@535, T4@550 and A100@570"
	gives 1 fatscan diff old new "${FLEET[@]}" --format markdown
	says "| A100, driver 570 | loads | fails | worse |"
	gives 0 fatscan diff old new --on rtx5090@595
	gives 1 fatscan diff old new
	echo mystery==2 >>new
	gives 3 fatscan diff old new --on rtx5090@595
}

@test "the plain tool says what a lock file and --fetch need" {
	printf 'version = 1\n\n[[package]]\nname = "torch"\nversion = "2.5.1"\n' >uv.lock
	gives 3 fatscan uv.lock --on a100
	says "Python package" "uv export"
	gives 3 fatscan diff uv.lock uv.lock
	gives 3 fatscan "$DEMO" --fetch
}

@test "a report's heading tells which build of torch is meant" {
	report() {
		printf '%s\n' "PyTorch version: $1" 'GPU 0: RTX 5090' 'Nvidia driver version: 575.57.08' '[pip3] torch==2.7.1' >report
		query '.summary.answers[0] | .answer, .causes[0].reason' report
	}
	is "$(report 2.7.1+cu126), $(report 2.7.1+cu128), $(report 2.7.1+cpu)" "fails no-image, loads null, fails processor-only"
	printf '%s\n' '[pip3] torch==2.5.1' '[conda] pytorch 2.5.1 py3.12_cuda11.8_0 pytorch' >report
	is "$(answers report --on rtx5090@575)" unknown
}

@test "a list that pins one of NVIDIA's wheels still gets the others, and conda's list its own Python" {
	printf '%s\n' torch==2.5.1 nvidia-cublas-cu12==12.4.5.8 >pinned
	is "$(answers pinned --on a100@550)" loads
	printf '%s\n' '# Name Version Build Channel' 'python 3.9.20 he870216_1' 'torch 2.5.1 pypi_0 pypi' >pinned
	gives 1 fatscan pinned --on rtx5090@575
	says "pip install torch==2.8.0" "1 without one"
}

@test "a pin without a record is named by every command, and each can leave it out" {
	printf '%s\n' torch==2.5.1 mystery==1.26.4 >pinned
	for command in "" "diff pinned" "versions torch --in"; do
		read -ra words <<<"$command"
		gives 3 fatscan "${words[@]}" pinned --on a100@580
		says UNKNOWN mystery
		gives 0 fatscan "${words[@]}" pinned --on a100@580 --ignore mystery
		never_says "matches no"
	done
}

@test "a project's folder is not taken for one without GPU code" {
	mkdir project && echo torch==2.8.0 >project/requirements.txt
	gives 3 fatscan project --on gtx1080ti@535
	says "project/requirements.txt was not read"
}
