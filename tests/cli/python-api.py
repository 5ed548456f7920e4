"""python-api.py DEMO GAP: python.bats runs this in an environment that holds the package "demo"."""

import json
import os
import pickle
import signal
import subprocess
import sys
import threading
import unittest
from pathlib import Path

import fatscan

DEMO, GAP = sys.argv[1:]


def tool(*arguments):
    command = [sys.executable, "-m", "fatscan", *arguments, "--json"]
    return json.loads(subprocess.run(command, capture_output=True, check=False).stdout)


class Api(unittest.TestCase):
    def test_scan_follows_the_json(self):
        report = fatscan.scan(on=["a100@535", "v100@535"])
        self.assertEqual(report.json, tool("--on=a100@535", "--on=v100@535"))
        self.assertEqual([answer.answer for answer in report.answers], ["loads", "fails"])
        self.assertEqual(report.answers[1].causes[0].package.name, "demo")
        self.assertIsInstance(report.answers[1].causes[0].fixes[0], fatscan.Fix)
        self.assertEqual(report.packages[0].paths, [report.files[0].path])
        self.assertEqual((bool(report), report.exit_status), (False, 1))
        self.assertEqual(pickle.loads(pickle.dumps(report)), report)

    def test_scan_without_a_target_asks_this_machine(self):
        report = fatscan.scan(Path(DEMO), verify=True)
        self.assertEqual(report.json, tool(DEMO, "--verify"))
        self.assertEqual((report.targets[0].cc, report.answers[0].answer), ("9.0", "loads"))

    def test_check_and_diff_are_true_when_the_tool_exits_0(self):
        self.assertTrue(fatscan.check(DEMO, arch="75;80;90", min_driver=550, exact=False))
        failed = fatscan.check(GAP, arch="80")
        self.assertFalse(failed or failed.passed)
        self.assertIn("arch-missing", repr(failed))
        self.assertEqual(failed.json, tool("check", GAP, "--arch=80"))
        self.assertTrue(fatscan.diff(DEMO, DEMO))
        self.assertTrue(fatscan.diff(DEMO, GAP).lost_support)

    def test_errors_are_exceptions(self):
        for call in (
            lambda: fatscan.scan(DEMO, on="a1000000"),
            lambda: fatscan.scan(DEMO, on="a100", colour="never"),
            lambda: fatscan.scan(DEMO, colour="never"),
            lambda: fatscan.check(DEMO, arch="80\0;90"),
        ):
            self.assertRaises(fatscan.UsageError, call)
        self.assertRaises(fatscan.ReadError, fatscan.scan, "missing.whl", on="a100")

    def test_values_are_taken_as_python_has_them(self):
        self.assertEqual(fatscan.scan(DEMO, on=8.6).targets[0].cc, "8.6")
        self.assertEqual(len(fatscan.scan(DEMO, on=iter(["a100", "h100"])).targets), 2)
        self.assertRaises(fatscan.ReadError, fatscan.scan, DEMO, machine="missing.csv")
        Path("-").write_bytes(Path(DEMO).read_bytes())
        self.assertEqual(fatscan.scan(Path("./-"), on="a100").answers[0].answer, "loads")

    def test_the_other_commands_have_functions(self):
        self.assertEqual(fatscan.size(DEMO, by="file").json, tool("size", DEMO, "--by=file"))
        self.assertEqual(fatscan.archs("8.0+PTX", as_="cmake").list, "80")
        self.assertEqual(fatscan.machine().targets[0].cc, "9.0")
        versions = fatscan.versions("torch", on="gtx1080ti@535")
        self.assertEqual(versions.command, "pip install torch==2.7.1")

    def test_a_damaged_file_is_unknown(self):
        Path("cut.so").write_bytes(Path(DEMO).read_bytes()[:9000])
        report = fatscan.scan("cut.so", on="a100@535")
        self.assertEqual((report.answers[0].answer, report.exit_status), ("unknown", 3))
        self.assertIn("cut.so", report.messages[0])

    def test_a_scan_lets_other_threads_run_and_can_be_interrupted(self):
        # The scan waits on this pipe, so only another thread can end it.
        os.mkfifo("paths")
        interrupted = threading.Event()

        def on_signal(*_):
            interrupted.set()
            raise KeyboardInterrupt

        def interrupt():
            with open("paths", "w") as paths:
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
                interrupted.wait(60)
                print(DEMO, file=paths)

        signal.signal(signal.SIGINT, on_signal)
        threading.Thread(target=interrupt).start()
        self.assertRaises(KeyboardInterrupt, fatscan.scan, DEMO, on="a100", files_from="paths")


unittest.main(argv=sys.argv[:1])
