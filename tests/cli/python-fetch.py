"""Lock files and --fetch. python.bats runs this in a folder that has build/old.so, build/new.so and a conda package."""

import base64
import hashlib
import http.server
import io
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import tarfile
import threading
import unittest
import zipfile
from pathlib import Path

import fatscan

CACHE = Path("cache").resolve()
FLEET = ["--on=v100@535", "--on=a100@570", "--on=h100@580"]
CONDA = "demo-1.1-cuda_0.conda"
FILES = {CONDA: Path(CONDA).read_bytes()}


def add_wheel(name, version, library=None, tag="py3-none-manylinux_2_28_x86_64", requires=()):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as wheel:
        info = f"{name}-{version}.dist-info"
        lines = [f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"]
        wheel.writestr(
            f"{info}/METADATA", "".join(lines + [f"Requires-Dist: {r}\n" for r in requires])
        )
        wheel.writestr(f"{info}/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n")
        if library:
            wheel.write(library, f"{name}/_core.so")
    filename = f"{name}-{version}-{tag}.whl"
    FILES[filename] = data.getvalue()
    return filename


def add_source(name, version):
    data, script = io.BytesIO(), f"open({str(Path('built').resolve())!r}, 'w')".encode()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        member = tarfile.TarInfo(f"{name}-{version}/setup.py")
        member.size = len(script)
        archive.addfile(member, io.BytesIO(script))
    FILES[f"{name}-{version}.tar.gz"] = data.getvalue()
    return f"{name}-{version}.tar.gz"


OLD = add_wheel("solver", "1.0", "build/old.so", requires=["helper"])
NEW = add_wheel("solver", "2.0", "build/new.so", requires=["helper"])
YANKED = add_wheel("solver", "3.0", "build/old.so")
FOR_ARM = add_wheel("solver", "1.0", tag="py3-none-manylinux_2_28_aarch64")
HELPER = add_wheel("helper", "1.0", tag="py3-none-any")
SOURCE = add_source("sourceonly", "1.0")


def sha256(filename):
    return hashlib.sha256(FILES[filename]).hexdigest()


class Index(http.server.BaseHTTPRequestHandler):
    requests = []
    # What to do with the next requests for solver's files.
    mishaps = []
    password = None
    is_stalling = threading.Event()
    may_go_on = threading.Event()

    def log_message(self, *_):
        pass

    def reply(self, status, body=b"", size=None, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": size or len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        self.requests.append(self.path)
        name = self.path.strip("/").rpartition("/")[2]
        expected = "Basic " + base64.b64encode(f"someone:{self.password}".encode()).decode()
        if self.password and self.headers.get("Authorization") != expected:
            return self.reply(401, WWW_Authenticate="Basic")
        if self.path.startswith("/simple/"):
            links = [
                f'<a href="/files/{file}#sha256={sha256(file)}"{" data-yanked=broken" if file == YANKED else ""}>{file}</a>'
                for file in FILES
                if file.startswith(f"{name}-")
            ]
            return self.reply(
                200 if links else 404, "".join(links).encode(), Content_Type="text/html"
            )
        mishap = self.mishaps.pop(0) if self.mishaps and name.startswith("solver") else None
        if mishap == "stall":
            self.is_stalling.set()
            self.may_go_on.wait(60)
            return None
        if mishap == "cut":
            return self.reply(200, FILES[name][:300], len(FILES[name]))
        if mishap:
            return self.reply(mishap, Retry_After=1)
        return self.reply(200, FILES[name])


SERVER = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Index)
HOST = f"127.0.0.1:{SERVER.server_port}"
threading.Thread(target=SERVER.serve_forever, daemon=True).start()
for variable in [
    name for name in os.environ if name.startswith("PIP_") or name.lower().endswith("_proxy")
]:
    del os.environ[variable]
os.environ |= {
    "PIP_CONFIG_FILE": os.devnull,
    "PIP_INDEX_URL": f"http://{HOST}/simple",
    "XDG_CACHE_HOME": str(CACHE),
}


def url(filename):
    return f"http://{HOST}/files/{filename}"


def uv_lock(wheel=OLD, digest=None):
    def entry(file):
        return f'{{ url = "{url(file)}", hash = "sha256:{digest if digest and file == wheel else sha256(file)}" }}'

    index = f'source = {{ registry = "http://{HOST}/simple" }}'
    return f"""version = 1
requires-python = ">=3.9"

[[package]]
name = "app"
version = "0.1"
source = {{ editable = "." }}
dependencies = [{{ name = "solver" }}, {{ name = "sourceonly", marker = "sys_platform == 'win32'" }}]

[[package]]
name = "helper"
version = "1.0"
{index}
wheels = [{entry(HELPER)}]

[[package]]
name = "solver"
version = "{wheel.split("-")[1]}"
{index}
dependencies = [{{ name = "helper" }}]
wheels = [{entry(FOR_ARM)}, {entry(wheel)}]

[[package]]
name = "sourceonly"
version = "1.0"
{index}
sdist = {entry(SOURCE)}
"""


PYLOCK = 'lock-version = "1.0"\n' + "".join(
    f'[[packages]]\nname = "{file.split("-")[0]}"\nversion = "1.0"\n'
    f'wheels = [{{ url = "{url(file)}", hashes = {{ sha256 = "{sha256(file)}" }} }}]\n'
    for file in (OLD, HELPER)
)
POETRY = (
    "".join(
        f'[[package]]\nname = "{file.split("-")[0]}"\nversion = "1.0"\noptional = false\ngroups = ["main"]\n{markers}'
        f'files = [{{ file = "{file}", hash = "sha256:{sha256(file)}" }}]\n'
        for file, markers in ((OLD, ""), (HELPER, ""), (SOURCE, "markers = 'os_name == \"nt\"'\n"))
    )
    + '[metadata]\nlock-version = "2.1"\n'
)
PIXI = f"""version: 6
environments:
  default:
    packages:
      linux-64:
      - conda: {url(CONDA)}
      - pypi: {url(HELPER)}
packages:
- conda: {url(CONDA)}
  sha256: {sha256(CONDA)}
- pypi: {url(HELPER)}
  name: helper
  version: 1.0
  sha256: {sha256(HELPER)}
"""
COMMAND = [sys.executable, "-m", "fatscan"]


def write(text, name="input", encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return name


def run(*arguments, **options):
    return subprocess.run(
        [*COMMAND, *arguments], capture_output=True, text=True, check=False, **options
    )


def answers(*arguments, **options):
    ran = run(*arguments, *FLEET, "--json", **options)
    return [
        answer["answer"]
        for answer in json.loads(ran.stdout or "{}").get("summary", {}).get("answers", [])
    ] or ran.stderr


def cached():
    return [path for path in CACHE.rglob("*") if path.is_file()]


class Fetch(unittest.TestCase):
    def setUp(self):
        shutil.rmtree(CACHE, ignore_errors=True)
        Index.requests.clear()
        Index.mishaps.clear()
        Index.password = None

    def assert_not_read(self, path, words, **options):
        ran = run(path, "--fetch", *FLEET, **options)
        self.assertEqual(ran.returncode, 3, ran.stdout + ran.stderr)
        self.assertIn(words, ran.stderr)
        self.assertNotIn("LOADS", ran.stdout)
        return ran

    def test_each_kind_of_lock_and_a_freeze_get_the_same_answers(self):
        for text in (uv_lock(), PYLOCK, POETRY, PIXI, "solver==1.0\nhelper==1.0\n"):
            with self.subTest(text[:30]):
                self.assertEqual(answers(write(text), "--fetch"), ["loads"] * 3)
                self.assertIn(
                    "not built for this GPU", run("input", "--fetch", "--on=rtx5090").stdout
                )
        self.assertEqual(answers("-", "--fetch", input=uv_lock(NEW)), ["fails", "fails", "loads"])
        self.assertFalse(
            [path for path in cached() if not path.read_bytes().startswith(b'{"schema"')]
        )

    def test_a_lock_reads_the_same_however_it_was_saved(self):
        for encoding in ("utf-8-sig", "utf-16"):
            self.assertEqual(
                answers(write(uv_lock().replace("\n", "\r\n"), "lock", encoding), "--fetch"),
                ["loads"] * 3,
            )

    def test_without_fetch_nothing_is_asked_and_nothing_is_fine(self):
        for text in (uv_lock(), PYLOCK, POETRY, PIXI, "solver==1.0\n"):
            self.assertEqual(answers(write(text)), ["unknown"] * 3)
        self.assertEqual(run("versions", "solver", *FLEET).returncode, 3)
        self.assertEqual(Index.requests, [])

    def test_the_cache_serves_a_lock_without_the_index(self):
        run(write(uv_lock()), "--fetch")
        Index.requests.clear()
        self.assertEqual((answers("input"), answers("input", "--fetch")), (["loads"] * 3,) * 2)
        self.assertEqual(Index.requests, [])
        self.assertIn(sha256(OLD), [path.name for path in cached()])

    def test_diff_fails_only_if_a_machine_is_worse_off(self):
        locks = write(uv_lock(OLD), "old.lock"), write(uv_lock(NEW), "new.lock")
        ran = run("diff", *locks, "--fetch", *FLEET)
        self.assertEqual(ran.returncode, 1)
        self.assertIn("solver 1.0 to 2.0 is worse for 2 of 3 machines", ran.stdout)
        self.assertTrue(fatscan.diff(*locks, on="rtx5090@595", fetch=True))

    def test_versions_fetches_what_the_catalog_lacks_but_not_what_was_yanked(self):
        self.assertEqual(
            fatscan.versions("solver", on="a100@570", fetch=True).command, "pip install solver==1.0"
        )
        self.assertNotIn(f"/files/{YANKED}", Index.requests)
        self.assertEqual(answers(write("solver==3.0\n"), "--fetch"), ["loads"] * 3)

    def test_a_wrong_hash(self):
        self.assert_not_read(write(uv_lock(digest="0" * 64)), "does not have the hash")
        self.assert_not_read(
            write(f"solver==1.0 \\\n  --hash=sha256:{'0' * 64}\n"), "does not have the hash"
        )
        self.assertNotIn(sha256(OLD), [path.name for path in cached()])

    def test_a_cut_download_and_a_missing_file(self):
        for mishap in ("cut", 404):
            Index.mishaps[:] = [mishap] * 9
            self.assert_not_read(write(uv_lock()), "solver 1.0 was not fetched")
        Index.mishaps.clear()
        self.assertEqual(answers("input", "--fetch"), ["loads"] * 3)

    def test_too_many_requests_are_waited_out(self):
        Index.mishaps[:] = [429]
        self.assertEqual(answers(write(uv_lock()), "--fetch"), ["loads"] * 3)
        self.assertEqual(Index.requests.count(f"/files/{OLD}"), 2)

    def test_credentials_are_used_and_never_printed_or_stored(self):
        Index.password = "s3cret"
        with_password = {**os.environ, "PIP_INDEX_URL": f"http://someone:s3cret@{HOST}/simple"}
        self.assert_not_read(write("solver==1.0\n"), "solver 1.0 was not fetched")
        self.assertEqual(answers("input", "--fetch", env=with_password), ["loads"] * 3)
        Index.mishaps[:] = [404]
        ran = self.assert_not_read(
            write(uv_lock(NEW).replace(HOST, f"someone:s3cret@{HOST}")), "404"
        )
        seen = ran.stdout + ran.stderr + "".join(path.name + path.read_text() for path in cached())
        self.assertFalse("s3cret" in seen or "someone" in seen)

    def test_source_is_never_built(self):
        self.assert_not_read(write("sourceonly==1.0\n"), "builds nothing")
        lock = uv_lock().replace("== 'win32'", "== 'linux'")
        self.assertEqual(answers(write(lock), "--fetch"), ["unknown"] * 3)
        self.assertEqual(answers("input", "--fetch", "--ignore=sourceonly"), ["loads"] * 3)
        self.assertFalse(Path("built").exists() or f"/files/{SOURCE}" in Index.requests)

    def test_a_damaged_lock_is_named(self):
        for text in (
            uv_lock()[:-30],
            uv_lock().partition('[[package]]\nname = "solver"')[0],
            PIXI + "- [",
            PIXI[:-150],
        ):
            ran = run(write(text), *FLEET)
            self.assertEqual(
                (ran.returncode, ran.stderr[:29]), (3, "fatscan: input: the lock file"), ran.stderr
            )

    def test_the_cache_survives_an_interruption(self):
        Index.mishaps[:] = ["stall"]
        process = subprocess.Popen(
            [*COMMAND, write(uv_lock()), "--fetch"],
            stderr=subprocess.PIPE,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        self.assertTrue(Index.is_stalling.wait(60))
        os.killpg(process.pid, signal.SIGINT)
        self.assertNotIn(b"Traceback", process.communicate()[1])
        Index.may_go_on.set()
        self.assertEqual((process.returncode, list(CACHE.rglob("part-*"))), (130, []))
        self.assertEqual(answers("input", "--fetch"), ["loads"] * 3)

    def test_the_cache_survives_a_full_disk(self):
        def fill_up():
            resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

        self.assert_not_read(write(uv_lock()), "solver 1.0 was not fetched", preexec_fn=fill_up)
        self.assertEqual(answers("input", "--fetch"), ["loads"] * 3)

    def test_two_runs_at_once(self):
        command = [*COMMAND, write(uv_lock()), "--fetch", "-q", *FLEET]
        self.assertEqual([p.wait() for p in [subprocess.Popen(command) for _ in range(2)]], [0, 0])
        self.assertEqual([path.name for path in cached()], [sha256(OLD)])

    def test_a_wheel_for_any_platform_is_not_fetched(self):
        run(write(uv_lock()), "--fetch")
        self.assertEqual(Index.requests, [f"/files/{OLD}"])

    def test_a_damaged_record_in_the_cache_is_made_again(self):
        run(write(uv_lock()), "--fetch")
        cached()[0].write_text('{"schema": 1, "cat')
        self.assertEqual(answers("input", "--fetch"), ["loads"] * 3)

    def test_two_files_of_one_version_are_each_judged_by_their_own_record(self):
        other = add_wheel("solver", "1.0", "build/new.so", "py3-none-manylinux_2_27_x86_64")
        self.addCleanup(FILES.pop, other)
        locks = write(uv_lock(OLD), "old.lock"), write(uv_lock(other), "new.lock")
        self.assertEqual(run("diff", *locks, "--fetch", *FLEET).returncode, 1)

    def test_a_lock_installs_its_default_groups(self):
        head, rest = uv_lock(NEW).split('dependencies = [{ name = "solver" },', 1)
        groups = '[package.dev-dependencies]\ngpu = [{ name = "solver" }]\n'
        lock = head + 'dependencies = [{ name = "helper" }]\n' + groups + rest.partition("\n")[2]
        self.assertEqual(run(write(lock), "--fetch", *FLEET).returncode, 0)
        self.addCleanup(os.remove, write('[tool.uv]\ndefault-groups = ["gpu"]', "pyproject.toml"))
        self.assertEqual(answers("input", "--fetch"), ["fails", "fails", "loads"])

    def test_a_lock_is_mended_by_its_own_tool(self):
        Path(OLD).write_bytes(FILES[OLD])
        own = write(run("catalog", OLD).stdout, "own.jsonl")
        ran = run(write(uv_lock(NEW)), "--fetch", "--catalog", own, *FLEET)
        self.assertIn("Run:   uv add solver==1.0", ran.stdout)

    def test_the_catalogs_script_reads_any_index(self):
        wheel = add_wheel("torch", "2.1.0+cu121", "build/old.so")
        self.addCleanup(FILES.pop, wheel)
        script = Path(__file__).parents[2] / "scripts/make-catalog"
        tool = Path(fatscan.__file__).parent / "bin/fatscan"
        packed = subprocess.check_output(
            [sys.executable, "-B", script, "--only", f"http://{HOST}/simple"],
            env={**os.environ, "FATSCAN": str(tool), "FATSCAN_CORPUS": str(CACHE)},
        )
        lines = subprocess.check_output(["zstd", "-d"], input=packed).splitlines()
        record = json.loads(lines[1])
        self.assertEqual((len(lines), record["version"]), (2, "2.1.0+cu121"))
        self.assertEqual(record["hashes"], [sha256(wheel)[:16]])


unittest.main()
