#!/usr/bin/env bats
# What happened on real GPUs: every row of testdata/field-trials.tsv, with its wheels unpacked into one folder.

load helper

# trial WHEELS PYTHON PLATFORM TARGET ANSWERS NAME
trial() {
	local spec answer
	rm -rf site && mkdir site
	for spec in $1; do bsdtar -xf "$(wheel "$spec" "$2" "$3")" -C site; done
	fatscan site --on "$4" >screen 2>&1 || true
	answer=$(answers site --on "$4")
	[[ " $5 " == *" $answer "* ]] || { echo "the answer is $answer, not $5" && return 1; }
	[[ $6 == - ]] || head -n 24 screen | grep -qiF -- "$6" || { echo "the first screen does not name $6" && return 1; }
}

@test "the field trials get their answers, and name the culprit on the first screen" {
	right=0 wrong=0
	while IFS=$'\t' read -r id _ wheels python platform on _ answer names _; do
		[[ $id != \#* && $id != id ]] || continue
		if trial "$wheels" "$python" "$platform" "$on" "$answer" "$names" </dev/null; then
			right=$((right + 1))
		else
			wrong=$((wrong + 1))
			echo "$id:" && cat screen
		fi
	done <"$ROOT/testdata/field-trials.tsv"
	echo "# $right of $((right + wrong)) trials" >&3
	((right && !wrong))
}
