#!/usr/bin/env bats
# Names from the input stay text in every format, and the audit page works in a browser.

load helper

NASTY=$'<img src=x onerror=alert(1)>|*a*&"\t\n\e[31m\xff.so'

make_nasty() {
	put "$GAP" "tree/$NASTY"
	put "$DEMO" tree/libdemo.so
}

# inspect PAGE EXPRESSION: its value in headless Chromium. A frame keeps the page's own policy in force.
inspect() {
	printf '<iframe width=1440 src="%s" onload="page = this.contentDocument; document.title = %s"></iframe>' "$1" "$2" >frame.html
	browse --allow-file-access-from-files --dump-dom "file://$PWD/frame.html" | grep -oP '<title>\K[^<]*'
}

browse() {
	HOME=$PWD chromium --headless --no-sandbox --disable-gpu --disable-background-networking --user-data-dir="$PWD/profile" "$@" 2>/dev/null
}

need_browser() {
	needs chromium
}

@test "a terminal gets no control characters" {
	make_nasty
	for command in "" list "check --arch 80" "size --by file" "diff $DEMO"; do
		# shellcheck disable=SC2086 # the command is words
		run fatscan $command -v tree
		says onerror
		never_says $'\e'
		never_says $'\t'
		never_says $'\xff'
	done
}

@test "TSV keeps its rows and columns, and Markdown its cells" {
	make_nasty
	is "$(fatscan --format tsv tree | awk -F'\t' '{ print NF }' | xargs)" "17 17 17"
	fatscan --format markdown tree >page.md
	is "$(sed -n '/^| file /,/^$/p' page.md | grep . | sed 's/\\.//g' | awk -F'|' '{ print NF }' | sort -u | wc -l)" 1
	is "$(sed 's/\\.//g' page.md | grep -c -e '<img' -e '\*a\*')" 0
}

@test "XML and JSON stay well formed, and a saved path keeps its bytes" {
	make_nasty
	fatscan check --arch 80 --format junit tree >junit.xml || true
	is "$(xmllint --xpath 'count(//img)' junit.xml)" 0
	grep -q onerror junit.xml
	fatscan --json tree >saved.json
	jq -e . saved.json >/dev/null
	diff <(fatscan --format tsv saved.json) <(fatscan --format tsv tree)
}

@test "colour comes when it is asked for, and never into a pipe by itself" {
	run fatscan "$DEMO" --on a100
	never_says $'\e'
	run fatscan "$DEMO" --on a100 --color always
	says $'\e['
}

@test "the page has a cell and a reason for each file and target, findings and bars, and no foreign element" {
	need_browser
	make_nasty
	fatscan check --format html --arch 80 --on a100@535 --on v100@535 tree >page.html || true
	is "$(inspect page.html "[
		[...page.querySelectorAll('.grid td a')].map(a => a.parentNode.className + ':' + page.querySelector(a.hash).textContent.includes('NoKernelImage')).sort().join(' '),
		new Set([...page.querySelectorAll('.grid td a')].map(a => page.defaultView.getComputedStyle(a.parentNode).backgroundColor)).size,
		page.querySelector('.findings').textContent.includes('scale(float*, float)'),
		page.querySelector('.bar').offsetWidth > 10,
		page.body.textContent.includes('onerror=alert(1)'),
		page.querySelectorAll('img, script, link, [src]').length]")" "fails:true fails:true limited:true loads:false,3,true,true,true,0"
}

@test "the page of a thousand files stays short and narrow, has its verdicts in words, and prints" {
	need_browser
	cp -r "$NVCC" tree
	tee tree/lib{1..1000}.so <"$DEMO" >/dev/null
	fatscan --format html tree >page.html || (($? == 1))
	is "$(inspect page.html "[
		[...page.querySelectorAll('.grid tr')].filter(row => !row.closest('details')).length < 40,
		page.documentElement.scrollWidth <= 1440,
		page.body.textContent.includes('lib1000.so'),
		[...page.querySelectorAll('.grid td')].every(cell => cell.textContent.includes(cell.className))]")" true,true,true,true
	browse --print-to-pdf=page.pdf "file://$PWD/page.html"
	grep -aq /Page page.pdf
}

@test "a conda package without files is whole" {
	mkdir info && echo '{"name": "meta", "version": "1", "build": "0"}' >info/index.json
	tar -c info | zstd -q >info-meta-1-0.tar.zst && tar -cT /dev/null | zstd -q >pkg-meta-1-0.tar.zst
	echo '{"conda_pkg_format_version": 2}' >metadata.json
	bsdtar -cf meta-1-0.conda --format zip metadata.json ./*.tar.zst
	gives 0 fatscan meta-1-0.conda --on a100
}
