"""libfatscan's jobs, through ctypes, which releases the GIL for each call."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Iterable, Mapping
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


def _raise_for(status: int, job: ctypes.c_void_p) -> None:
    if status:
        kind = UsageError if status == FATSCAN_USAGE else ReadError
        raise kind(os.fsdecode(_library.fatscan_job_error(job)))


def _run_interruptibly(job: ctypes.c_void_p) -> _Result:
    """Python handles signals on the main thread alone, so that thread only waits."""
    result = ctypes.POINTER(_Result)()
    with ThreadPoolExecutor(max_workers=1) as worker:
        try:
            status = worker.submit(_library.fatscan_job_run, job, ctypes.byref(result)).result()
        except BaseException:
            _library.fatscan_job_cancel(job)
            raise
    _raise_for(status, job)
    return result.contents


def run(command: str, paths: Iterable[StrPath], options: Mapping[str, Option]) -> Reply:
    job = ctypes.c_void_p()
    _library.fatscan_job_new(command.encode(), ctypes.byref(job))
    try:
        for operand in operands(paths):
            _raise_for(_library.fatscan_job_add(job, operand), job)
        for name, value in settings(options):
            _raise_for(_library.fatscan_job_set(job, name, value), job)
        result = _run_interruptibly(job)
        return reply(result.document, result.exit_status, result.messages[: result.message_count])
    finally:
        _library.fatscan_job_free(job)
