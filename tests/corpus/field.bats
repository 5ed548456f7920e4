#!/usr/bin/env bats
# What happened on real GPUs: every row of testdata/field-trials.tsv, with its wheels unpacked into one folder.

load helper

# names_package_then_file TARGET NAME: the first screen names the first cause's package, and that of -v the file or kernel.
names_package_then_file() {
	head -n 24 screen | grep -qF -- "$(query '.summary.answers[0].causes[0].package.name' site --on "$1")" &&
		{ fatscan site --on "$1" -v || true; } | sed -n 1,24p | grep -qiF -- "$2"
}

# trial WHEELS PYTHON PLATFORM TARGET ANSWERS NAME
trial() {
	local spec answer
	rm -rf site && mkdir site
	for spec in $1; do bsdtar -xf "$(wheel "$spec" "$2" "$3")" -C site; done
	fatscan site --on "$4" >screen 2>&1 || true
	answer=$(answers site --on "$4")
	[[ " $5 " == *" $answer "* ]] || { echo "the answer is $answer, not $5" && return 1; }
	[[ $6 == - ]] || head -n 24 screen | grep -qiF -- "$6" || names_package_then_file "$4" "$6" || { echo "the first screen does not name $6" && return 1; }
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
