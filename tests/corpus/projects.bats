#!/usr/bin/env bats
# Locks that real uv, Poetry and pixi made, and conda environments: what they install, and the command that mends them.

load helper

OLD_GPU=(--on gtx1080ti@570)

start() {
	use_python_package
	scratch
	export XDG_CACHE_HOME=$BATS_FILE_TMPDIR POETRY_CACHE_DIR=$BATS_FILE_TMPDIR/poetry POETRY_VIRTUALENVS_IN_PROJECT=true FATSCAN_CORPUS=$CORPUS
	PATH=$(tree_of_tool "$1")/bin:$PATH
	PYTHON=$CORPUS/pythons/3.12/bin/python
}

normalised() {
	tr 'A-Z_.' 'a-z--' | sort -u | xargs
}

names_in() {
	fatscan "$1" --json --python 3.12 --on a100@570 2>/dev/null | jq -r '.installed_packages[].name' | normalised
}

# A second index, in the folder ./index, with a package of its own.
make_index() {
	local info=extra_index_only-1.0.dist-info
	mkdir -p tree/$info index/extra-index-only && touch tree/$info/RECORD
	printf 'Metadata-Version: 2.1\nName: extra-index-only\nVersion: 1.0\n' >tree/$info/METADATA
	printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-linux_x86_64\n' >tree/$info/WHEEL
	bsdtar -cf index/extra-index-only/extra_index_only-1.0-py3-none-linux_x86_64.whl --format zip -C tree $info
	(cd index/extra-index-only && printf '<a href="%s">%s</a>\n' *.whl *.whl >index.html)
	python3 -u -m http.server -b 127.0.0.1 -d index 0 >server.log 2>&1 3>&- &
	SERVER=$!
	until INDEX=$(grep -oP -m 1 'http://[\d.:]+' server.log); do sleep 0.1; done
}

teardown() {
	[[ -z ${SERVER:-} ]] || kill "$SERVER"
}

# mend INPUT OPTION...: it fails, the printed command runs, and then it passes.
mend() {
	gives 1 fatscan "$@"
	COMMAND=$(query '.summary.answers[0].causes[0].fixes[0] | select(.tried).command' "$@")
	echo "# $COMMAND" >&3
	eval "$COMMAND" </dev/null >command.log 2>&1 || { tail command.log && false; }
	gives 0 fatscan "$@"
}

@test "uv: groups, extras, a workspace and a second index" {
	start uv && make_index
	mkdir -p members/{used,unused}
	printf '[project]\nname = "used"\nversion = "1"\ndependencies = ["idna"]\n[project.optional-dependencies]\nfast = ["orjson"]\n' >members/used/pyproject.toml
	printf '[project]\nname = "unused"\nversion = "1"\ndependencies = ["attrs"]\n' >members/unused/pyproject.toml
	cat >pyproject.toml <<-END
		[project]
		name = "app"
		version = "1"
		requires-python = "==3.12.*"
		dependencies = ["torch==2.8.0", "used[fast]", "extra-index-only", "colorama; sys_platform == 'win32'"]
		optional-dependencies = { plots = ["cycler"] }
		[dependency-groups]
		dev = ["six"]
		lint = ["pyflakes"]
		docs = ["docutils"]
		[tool.uv]
		default-groups = ["dev", "lint"]
		workspace.members = ["members/*"]
		sources = { used.workspace = true, extra-index-only.index = "own" }
		index = [{ name = "own", url = "$INDEX", explicit = true }]
	END
	echo 3.12 >.python-version
	export UV_PYTHON=$PYTHON
	uv lock
	"$(tree_of_tool uv)/bin/uv" sync --frozen --dry-run --no-install-workspace 2>plan
	is "$(names_in uv.lock)" "$(grep -oP '^ \+ \K[\w.-]+' plan | normalised)"
	mend uv.lock --fetch "${OLD_GPU[@]}"
	[[ $COMMAND == "uv add"* ]]
}

@test "Poetry: groups, extras and a second source" {
	start poetry && make_index
	cat >pyproject.toml <<-END
		[project]
		name = "app"
		version = "1"
		requires-python = ">=3.12,<3.13"
		dependencies = ["torch==2.8.0", "extra-index-only", "colorama; sys_platform == 'win32'"]
		optional-dependencies = { plots = ["cycler"] }
		[tool.poetry]
		package-mode = false
		dependencies.extra-index-only.source = "own"
		group.dev.dependencies.six = "*"
		group.docs = { optional = true, dependencies.docutils = "*" }
		source = [{ name = "own", url = "$INDEX", priority = "explicit" }]
	END
	"$PYTHON" -m venv --without-pip .venv
	poetry lock -q
	is "$(names_in poetry.lock)" "$(poetry install --dry-run --no-ansi | grep -v Skipped | grep -oP 'Installing \K[\w.-]+(?= \()' | normalised)"
	mend poetry.lock --fetch "${OLD_GPU[@]}"
	[[ $COMMAND == "poetry add"* ]]
}

@test "pixi: features, environments, and packages of PyPI" {
	start pixi
	cat >pixi.toml <<-END
		[workspace]
		channels = ["conda-forge"]
		platforms = ["linux-64"]
		conda-pypi-map = { conda-forge = "names.json" }
		[dependencies]
		python = "3.12.*"
		[pypi-dependencies]
		torch = "==2.8.0"
		[feature.docs.dependencies]
		docutils = "*"
		[environments]
		docs = ["docs"]
	END
	echo '{}' >names.json
	pixi lock -q
	is "$(names_in pixi.lock)" "$(pixi list --frozen --no-install --json | jq -r '.[].name' | normalised)"
	mend pixi.lock --fetch "${OLD_GPU[@]}"
	[[ $COMMAND == "pixi add"* ]]
}

@test "three conda environments are mended by their command, and lose no GPU package" {
	start uv
	# shellcheck disable=SC2317 # the printed command calls it
	conda() { CONDA_OVERRIDE_CUDA=12.9 micromamba "$@" -q -y --override-channels -c conda-forge; }
	users='[.summary.chosen[] | select(.processor_only | not).name] | unique[]'
	while read -r on specs; do
		rm -rf env
		"$ROOT/scripts/make-installation" env conda 3.12 linux - "$specs" - 13.2 </dev/null
		before=$(query "$users" env --on "$on")
		mend env --on "$on" --system none
		is "$(query "$users" env --on "$on")" "$before"
	done <<-END
		a100@550 cupy cuda-version=13
		a100@535 openmm cuda-version=12.9
		l4@550 llama.cpp=7700=cuda130*
	END
}
