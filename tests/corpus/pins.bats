#!/usr/bin/env bats
# Records, pins and lock files against the real wheels and installations that they stand for.

load helper

TEN=(--on={p100@535,gtx1080ti@570,v100@535,t4@550,a100@470,a100@570,l4@525,h100@580,b200@580,rtx5090@595})

with_python_package() {
	[[ -d $BATS_TEST_TMPDIR/site ]] || add_python_package "$BATS_TEST_TMPDIR/site"
	XDG_CACHE_HOME=$BATS_FILE_TMPDIR PYTHONPATH=$BATS_TEST_TMPDIR/site /usr/bin/python3 -m fatscan "$@"
}

fetched_answers() {
	{ with_python_package --fetch --json --python 3.12 "$1" "${TEN[@]}" || (($? == 1)); } | jq -r '[.summary.answers[].answer] | join(" ")'
}

# lock REQUIREMENT...: uv.lock, in the current folder.
lock() {
	jq -nr '"[project]\nname = \"app\"\nversion = \"1\"\nrequires-python = \"==3.12.*\"\ndependencies = \($ARGS.positional)"' --args "$@" >pyproject.toml
	uv lock -p "$CORPUS/pythons/3.12/bin/python"
}

@test "a sample of the catalog gives the answers of the real wheels, on every GPU and driver" {
	targets=(--on={3.5,5.0,6.0,6.1,7.0,7.5,8.0,8.6,8.9,9.0,10.0,10.3,12.0}@{450,470,495,515,525,535,545,550,560,570,575,580,590,595,610})
	for spec in torch==2.5.1 torchvision==0.23.0 xformers==0.0.30 bitsandbytes==0.45.5 ctranslate2==4.4.0 cupy-cuda12x==13.6.0 \
		xgboost==3.0.5 triton==3.1.0 onnxruntime-gpu==1.22.0 nvidia-cudnn-cu12==9.1.0.70 nvidia-cublas-cu12==12.4.5.8; do
		echo "$spec" >pins
		name=$(query '.packages[0].name' "$(wheel "$spec")")
		# Beside the packages that it requires, only some of bitsandbytes' variants find their libraries.
		own="([.files[] | select(.package == \"$name\" and .left_out == null and .containers != []) | [(.path | sub(\".*/\"; \"\")), .verdicts[].verdict]] | sort),
			[.summary.packages[] | select(.name == \"$name\" and .name != \"bitsandbytes\").answers[].answer]"
		expected=$(query "$own" "$(wheel "$spec")" "${targets[@]}")
		[[ $expected =~ native|partial || $spec == triton* ]]
		is "$spec $(query "$own" pins "${targets[@]}")" "$spec $expected"
	done
}

@test "a freeze, a lock file and the installation give the same answers on ten machines" {
	for specs in "torch==2.5.1 torchvision==0.20.1" "torch==2.8.0 bitsandbytes==0.47.0" "cupy-cuda12x[ctk]==14.0.1" xgboost==3.0.2 "jax[cuda12]==0.6.2"; do
		scratch
		read -ra requirements <<<"$specs"
		"$ROOT/scripts/make-installation" .venv pip 3.12 linux - "$specs"
		lock "${requirements[@]}" && uv sync
		"$(tree_of_tool uv)/bin/uv" pip freeze -p .venv >freeze.txt
		expected=$(answers .venv "${TEN[@]}")
		echo "# $specs: $expected" >&3
		is "$(fetched_answers freeze.txt)" "$expected"
		is "$(fetched_answers uv.lock)" "$expected"
		uv export --format pylock.toml -o pylock.toml >/dev/null
		is "$(fetched_answers pylock.toml)" "$expected"
	done
}

@test "the freeze of each healthy installation gets its answers with --fetch, and never better ones offline" {
	targets=(--on={v100@535,t4@550,a100@575,h100@595,rtx5090@595}) same=0 count=0
	ranks='[.summary.answers[].answer | {none: 0, loads: 0, limited: 1, unknown: 2, fails: 2}[.]] | join(" ")'
	while IFS=$'\t' read -r name installer specs _; do
		[[ $installer == pip ]] || continue
		scratch
		"$ROOT/scripts/make-installation" env pip 3.12 linux - "$specs" </dev/null
		"$(tree_of_tool uv)/bin/uv" pip freeze -q -p env >freeze.txt
		expected=$(answers env "${targets[@]}") offline=$(answers freeze.txt --python 3.12 "${targets[@]}")
		fetched=$({ with_python_package --fetch --json --python 3.12 freeze.txt "${targets[@]}" || true; } | jq -r '[.summary.answers[].answer] | join(" ")')
		echo "# $name: $expected; offline: $offline; fetched: $fetched" >&3
		[[ $fetched == "$expected" ]] || echo "$name differs with --fetch" >>"$BATS_TEST_TMPDIR/wrong"
		paste <(query "$ranks" env "${targets[@]}" | xargs -n 1) <(query "$ranks" freeze.txt --python 3.12 "${targets[@]}" | xargs -n 1) |
			awk -v name="$name" '$2 < $1 { print name " is better offline" }' >>"$BATS_TEST_TMPDIR/wrong"
		count=$((count + 1))
		[[ $offline != "$expected" ]] || same=$((same + 1))
	done <"$ROOT/scripts/environments.tsv"
	is "$(cat "$BATS_TEST_TMPDIR/wrong")" ""
	((5 * same >= 4 * count))
}

@test "a bot's bump of torch names the machines that it loses" {
	scratch
	lock torch==2.5.1 && mv uv.lock old.lock && lock torch==2.15.0
	gives 1 with_python_package diff old.lock uv.lock --fetch --on={v100@535,t4@550,a100@570,h100@580,rtx5090@595}
	says "torch 2.5.1 to 2.15.0 is worse for 3 of 5 machines: V100@535, T4@550 and A100@570"
	gives 0 with_python_package diff old.lock uv.lock --fetch --on rtx5090@595
}
