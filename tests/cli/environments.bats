#!/usr/bin/env bats
# Environments and their systems, as Python and the loader find them.

load helper

LIB=lib/python3.12/site-packages
SITE=venv/$LIB
OLD=__nvJitLinkComplete_12_1
NEW=__nvJitLinkComplete_12_4

# add_jitlink SITE VERSION SYMBOL...
add_jitlink() {
	make_nvidia "$1/nvidia/nvjitlink/libnvJitLink.so.12" "${@:3}"
	record_wheel "$1" nvidia-nvjitlink-cu12 "$2" nvidia/nvjitlink
}

# add_solver SITE [CC-ARGUMENT...]: its library needs a function of nvJitLink 12.4.
add_solver() {
	make_nvidia build/libnvJitLink.so.12 $OLD $NEW
	make_cuda "$1/solver/libsolver.so" sm_80 "$(calls $NEW)" build/libnvJitLink.so.12 "${@:2}"
	record_wheel "$1" solver 2.1 solver nvidia-nvjitlink-cu12
}

# make_env PREFIX good|old
make_env() {
	add_solver "$1/$LIB" "$(runpath @/../nvidia/nvjitlink)"
	if [[ $2 == good ]]; then add_jitlink "$1/$LIB" 12.4.127 $OLD $NEW; else add_jitlink "$1/$LIB" 12.1.105 $OLD; fi
	echo "version = 3.12.1" >"$1/pyvenv.cfg"
}

# add_torch SITE SYMBOL, add_extension SITE SYMBOL
add_torch() {
	make_cuda "$1/torch/lib/libtorch_cpu.so" sm_80 "$(defines "$2")"
	record_wheel "$1" torch 2.8.0 torch
}

add_extension() {
	make_cuda build/libtorch_cpu.so "" "$(defines "$2")"
	make_cuda "$1/ops/_ops.so" sm_80 "$(calls "$2")" build/libtorch_cpu.so
	record_wheel "$1" ops 1.0 ops torch
}

# really FILE: what the real loader makes of it.
really() {
	[[ $(ldd -r "$1" 2>&1) == *@(undefined symbol|not found)* ]] && echo fails || echo loads
}

stack_answers() {
	query '.summary.stacks[].answers[0].answer' "$@" --on a100@580
}

@test "on random installations, fatscan and its saved report agree with the real loader" {
	needs python3
	write-fatbin sm_80 >one.fatbin
	gives 0 python3 "$ROOT/tests/cli/random-installations.py" "$(command -v fatscan)" one.fatbin 0 100
}

@test "each environment of a folder or image has its own answer, and a cache has none" {
	make_env top/a good && make_env top/b old
	is "$(really top/a/$LIB/solver/*.so) $(really top/b/$LIB/solver/*.so)" "loads fails"
	is "$(stack_answers top)" "loads fails"
	make_image app.tar top
	is "$(stack_answers app.tar)" "loads fails"
	mkdir -p top/cache/archive-v0 && mv top/b/$LIB top/cache/archive-v0/Ab3 && rm -r top/b
	cp -r top/cache/archive-v0/Ab3/nvidia "top/a/$LIB/~vidia"
	is "$(answers top --on a100@580)" loads
}

@test "a package folder that is a link finds its neighbours where it really lies" {
	make_env top/a old && make_env top/b good
	rm -r top/a/$LIB/solver && ln -s "$PWD/top/b/$LIB/solver" top/a/$LIB/solver
	is "$(really top/a/$LIB/solver/libsolver.so) $(answers top/a --on a100@580) $(stack_answers top)" "loads loads loads loads"
	add_jitlink top/b/$LIB 12.4.127 $OLD
	is "$(really top/a/$LIB/solver/libsolver.so) $(answers top/a --on a100@580) $(stack_answers top)" "fails fails fails fails"
}

@test "a .pth file, an editable install and a base Python bring their folders along" {
	add_extension $SITE torch_library_impl
	add_torch base/$LIB aoti_torch_get_dim
	is "$(answers venv --on a100)" loads
	echo "$PWD/base/$LIB" >$SITE/more.pth
	is "$(reasons venv --on a100)" torch-mismatch
	is "$(query '.summary.answers[0].causes[0].link | .symbol, .need' venv --on a100)" "torch_library_impl libtorch_cpu.so"
	rm $SITE/more.pth && mkdir base/bin
	printf 'home = %s\r\ninclude-system-site-packages = True\r\nversion = 3.12.1\r\n' "$PWD/base/bin" >venv/pyvenv.cfg
	is "$(reasons venv --on a100)" torch-mismatch
	add_torch $SITE torch_library_impl
	is "$(answers venv --on a100)" loads
	make_cuda project/mine/ops.so sm_70 && touch project/mine/__init__.py
	record_wheel $SITE mine 0.1 ops
	echo "{\"url\": \"file://$PWD/project\", \"dir_info\": {\"editable\": true}}" >$SITE/mine-0.1.dist-info/direct_url.json
	: >$SITE/mine-0.1.dist-info/RECORD
	gives 1 fatscan venv --on a100
	says "mine 0.1"
}

@test "a library out of reach is a condition, a failure where the system is known, and no fault if the package opens it" {
	add_solver $SITE && add_jitlink $SITE 12.4.127 $OLD $NEW
	gives 0 fatscan venv --on a100@580
	says "if the machine has CUDA 12's nvJitLink" "export LD_LIBRARY_PATH=$PWD/$SITE/nvidia/nvjitlink"
	is "$(reasons venv --on a100@580 --system none)" library-out-of-reach
	eval "$(query '.summary.link_causes[0].fixes[0].command' venv --system none)"
	is "$(really $SITE/solver/libsolver.so) $(answers venv --on a100 --system none --env LD_LIBRARY_PATH="$LD_LIBRARY_PATH")" "loads loads"
	echo 'ctypes.CDLL(os.path.join(here, "libnvJitLink.so.12"))' >$SITE/solver/__init__.py
	record_wheel $SITE solver 2.1 solver
	gives 0 fatscan venv --on a100@580 --system none -v
	says "rests on the package's own code"
}

@test "a library that only an unrelated package loads is a limit, with what to import first" {
	add_solver $SITE && add_jitlink $SITE 12.4.127 $OLD $NEW
	make_cuda $SITE/frame/core.so sm_80 "$(defines PyInit_core)" build/libnvJitLink.so.12 "$(runpath @/../nvidia/nvjitlink)"
	record_wheel $SITE frame 3.0 frame
	gives 0 fatscan venv --on a100@580 --system none
	says LIMITED "import frame first"
	record_wheel $SITE solver 2.1 solver frame
	is "$(answers venv --on a100@580 --system none)" loads
}

@test "--system names whose libraries count, and -v and JSON tell where each came from" {
	add_solver $SITE "$(runpath @/lib)"
	make_nvidia root/opt/cuda/libnvJitLink.so.12 $OLD
	echo /opt/cuda | put /dev/stdin root/etc/ld.so.conf
	is "$(reasons venv --on a100 --system root) $(reasons venv --on a100 --system NONE)" "symbol-missing library-missing"
	gives 1 fatscan venv --on a100 --system none -v
	says "libnvJitLink.so.12: not found in $SITE/solver/lib/"
	cp build/libnvJitLink.so.12 root/opt/cuda
	fatscan --json venv --on a100 --system root >saved.json
	is "$(jq -c '.files[0].resolved[0] | [.supplier, .found_by, .tried]' saved.json)" \
		"[\"root/opt/cuda/libnvJitLink.so.12\",\"system\",[\"$SITE/solver/lib/\",\"root/opt/cuda/\"]]"
	rm -r root
	is "$(query '.summary.answers[0] | .answer, .conditions' saved.json --on a100)" "loads []"
	is "$(answers saved.json --on a100 --system none)" fails
	gives 2 fatscan venv --system root
}

@test "--together judges package files, and their reports, as one installation" {
	make_env venv old
	for name in solver:solver nvidia_nvjitlink_cu12:nvidia; do
		(cd $SITE && bsdtar -cf "$OLDPWD/${name%:*}-1-py3-none-any.whl" --format zip "${name#*:}" "${name%:*}"-*)
		fatscan --json "${name%:*}"-*.whl >"${name#*:}.json"
	done
	is "$(answers ./*.whl --on a100) $(reasons ./*.whl --together --on a100)" "loads symbol-missing"
	fatscan --json --together ./*.whl >both.report || (($? == 1))
	is "$(reasons both.report --on a100)" symbol-missing
	gives 2 fatscan --together --each ./*.whl
}

@test "every fault of a file is reported, and a version that its supplier lacks is one" {
	make_env venv old
	for version in 29 30; do
		echo "GLIBCXX_3.4.$version { global: *; };" >map
		make_cuda $version/libstdc++.so.6 "" "$(defines _ZSt4waitv)" -Wl,--version-script,map
	done
	add_solver $SITE 30/libstdc++.so.6 -Wl,-u,_ZSt4waitv "$(rpath @/../nvidia/nvjitlink:@/../../..)"
	cp 29/libstdc++.so.6 venv/lib
	is "$(query '[.summary.link_causes[].error_text] | sort[]' venv)" "undefined symbol: $NEW version \`GLIBCXX_3.4.30' not found"
}

@test "a program that binds lazily is limited by a missing function, and one that binds at once fails" {
	make_nvidia build/libnvJitLink.so.12 $OLD $NEW && make_nvidia app/libnvJitLink.so.12 $OLD
	for binding in lazy:limited now:fails; do
		echo "void $NEW(void); int main(int n, char **v) { if (n > 1) $NEW(); }" |
			cc -x c - -x none -o app/run build/libnvJitLink.so.12 -Wl,-z,"${binding%:*}" "$(runpath @)"
		is "$(app/run 2>/dev/null && echo limited || echo fails) $(answers app --on a100)" "${binding#*:} ${binding#*:}"
	done
}

@test "a requirement counts only where its marker holds" {
	make_nvidia build/libcublas.so.12 cublasCreate_v2
	make_env venv good
	add_solver $SITE build/libcublas.so.12 "$(runpath @/../nvidia/nvjitlink)"
	for marker in 'platform_machine == "none"':loads 'python_version >= "3.9" and sys_platform == "linux"':fails 'python_version < "3.9"':loads; do
		record_wheel $SITE solver 2.1 solver nvidia-nvjitlink-cu12 "nvidia-cublas-cu12; ${marker%:*}"
		is "$(answers venv --on a100)" "${marker#*:}"
	done
}

@test "a package without GPU code that has overwritten a GPU package's module fails it" {
	make_cuda $SITE/engine/provider.so sm_80
	for build in gpu:engine-gpu cpu:engine; do
		make_cuda $SITE/engine/_state.so "" "$(defines "${build%:*}")"
		record_wheel $SITE "${build#*:}" 1.20 engine/_state.so
		digest=$(sha256sum <$SITE/engine/_state.so | cut -c -64 | tr a-f A-F | basenc --base16 -d | basenc --base64url)
		echo "engine/_state.so,sha256=${digest%=},$(stat -c %s $SITE/engine/_state.so)" >"$SITE/$(tr - _ <<<"${build#*:}")-1.20.dist-info/RECORD"
	done
	echo engine/provider.so,, >>$SITE/engine_gpu-1.20.dist-info/RECORD
	gives 1 fatscan venv --on a100
	says "engine 1.20, which has no GPU code" "pip uninstall -y engine && pip install --force-reinstall --no-deps engine-gpu==1.20"
	fatscan --json venv >saved.json || (($? == 1))
	is "$(reasons saved.json --on a100)" overwritten
}

@test "a recorded library that is gone fails what needs it, or a package that had no other, and is else a note" {
	make_env venv good
	make_cuda $SITE/solver/libextra.so ""
	record_wheel $SITE solver 2.1 solver
	rm $SITE/solver/libextra.so
	gives 0 fatscan venv --on a100
	says "Gone libextra.so"
	ln -sf nowhere $SITE/nvidia/nvjitlink/libnvJitLink.so.12
	gives 1 fatscan venv --on a100
	says "it is gone" "--force-reinstall --no-deps nvidia-nvjitlink-cu12==12.4.127"
	record_wheel $SITE solver 2.1 solver && rm $SITE/solver/libsolver.so
	is "$(reasons venv --on a100)" file-gone
}

@test "a RECORD with a byte-order mark, backslashes or whole paths still owns its files" {
	make_env venv old
	for line in '\xef\xbb\xbfsolver/libsolver.so,,\r' 'solver\\libsolver.so,,' "$PWD/$SITE/solver/libsolver.so,,"; do
		printf '%b\n' "$line" >$SITE/solver-2.1.dist-info/RECORD
		is "$(query '.files[].package' venv)" solver
	done
}

@test "a damaged archive that nothing loads is named, and the answer stands" {
	make_env venv good
	bsdtar -cf whole.zip --format zip -C "$NVCC" libdemo-12.4.so
	head -c 3000 whole.zip >$SITE/solver/sample.zip
	gives 3 fatscan venv --on a100
	says LOADS sample.zip
}

@test "an executable stack is a condition, a failure with glibc 2.41, and a warning to its builder" {
	make_cuda $SITE/app/core.so "sm_80 compute_80" "" -Wl,-z,execstack
	record_wheel $SITE app 1.0 app
	gives 0 fatscan venv --on a100
	says "if the machine has a glibc older than 2.41"
	for glibc in 40:loads 41:fails; do
		echo "GLIBC_2.2.5 { global: *; }; GLIBC_2.17 { }; GLIBC_2.${glibc%:*} { };" >map
		make_cuda root/lib/libc.so.6 "" "" -nostdlib -Wl,--version-script,map
		is "$(answers venv --on a100 --system root)" "${glibc#*:}"
	done
	make_wheel dist app 1.0 $SITE/app/core.so
	is "$(rules dist) $(rules venv)" "warning:executable-stack "
}

@test "check spares other people's packages a builder's rules, and agrees with the summary on variants" {
	make_cuda $SITE/app/core.so "sm_80 sm_90 | sm_80"
	cp -r $SITE/app mine
	record_wheel $SITE app 1.0 app
	is "$(answers venv --on h100) $(rules venv --on h100)" "loads "
	is "$(rules mine --on h100)" "error:load-partial warning:no-ptx"
	make_env venv old
	make_cuda $SITE/solver/ops_cu12.so "sm_90" "$(calls $NEW)" build/libnvJitLink.so.12 "$(runpath @/../nvidia/nvjitlink)"
	make_cuda $SITE/solver/ops_cu11.so "sm_80"
	rm $SITE/solver/libsolver.so && record_wheel $SITE solver 2.1 solver
	for target in a100:0 h100:1; do
		gives "${target#*:}" fatscan venv --on "${target%:*}"
		gives "${target#*:}" fatscan check venv --on "${target%:*}"
	done
}

@test "diff names the cause of a loss, and pairs a wheel with its unpacked form" {
	make_env old good && make_env new old
	gives 1 fatscan diff old new
	says Cause "nvidia-nvjitlink-cu12 12.1.105 lacks"
	is "$(query '.new_causes[].reason' diff old new)" symbol-missing
	make_wheel dist demo 1.0 "$DEMO" && make_cuda tree/demo/libother.so sm_80
	put "$DEMO" tree/demo/libdemo.so
	is "$(query '[.files[] | select(.old and .new).new.path][]' diff dist tree)" tree/demo/libdemo.so
	make_cuda bare/demo.libs/libgomp.so.1 ""
	gives 1 fatscan diff dist bare
	says libdemo.so
	never_says libgomp
}
