"""libfatscan's jobs, through ctypes, which releases the GIL for each call."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ._request import Option, ReadError, Reply, StrPath, UsageError, operands, reply, settings

FATSCAN_USAGE = -3


class _Result(ctypes.Structure):
    _fields_ = (
        ("struct_size", ctypes.c_size_t),
        ("document", ctypes.c_char_p),
        ("document_size", ctypes.c_size_t),
        ("messages", ctypes.POINTER(ctypes.c_char_p)),
        ("message_count", ctypes.c_size_t),
        ("answers", ctypes.c_void_p),
        ("answer_count", ctypes.c_size_t),
        ("exit_status", ctypes.c_int32),
    )


_library = ctypes.CDLL(str(Path(__file__).with_name("libfatscan.so.1")))
_library.fatscan_version.restype = ctypes.c_char_p
_library.fatscan_job_error.restype = ctypes.c_char_p
_library.fatscan_job_cancel.restype = None
_library.fatscan_job_free.restype = None


def version() -> str:
    return os.fsdecode(_library.fatscan_version())


class _Job:
    """It is freed with its last reference, so never under a thread that still runs it."""

    def __init__(self, command: str) -> None:
        self._handle = ctypes.c_void_p()
        self._free = _library.fatscan_job_free
        _library.fatscan_job_new(command.encode(), ctypes.byref(self._handle))

    def __del__(self) -> None:
        self._free(self._handle)

    def call(self, function: Callable[..., int], *arguments: object) -> None:
        if status := function(self._handle, *arguments):
            kind = UsageError if status == FATSCAN_USAGE else ReadError
            raise kind(os.fsdecode(_library.fatscan_job_error(self._handle)))

    def run(self) -> Reply:
        pointer = ctypes.POINTER(_Result)()
        self.call(_library.fatscan_job_run, ctypes.byref(pointer))
        result = pointer.contents
        return reply(result.document, result.exit_status, result.messages[: result.message_count])


def run(command: str, paths: Iterable[StrPath], options: Mapping[str, Option]) -> Reply:
    job = _Job(command)
    for operand in operands(command, paths):
        job.call(_library.fatscan_job_add, operand)
    for name, value in settings(options):
        job.call(_library.fatscan_job_set, name, value)
    # Python handles signals on the main thread alone, so that thread only waits.
    worker = ThreadPoolExecutor(max_workers=1)
    try:
        return worker.submit(job.run).result()
    finally:
        job.call(_library.fatscan_job_cancel)
        worker.shutdown(wait=False)
