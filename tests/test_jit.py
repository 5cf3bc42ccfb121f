import importlib
import pkgutil

import pytest
from numba.core.dispatcher import Dispatcher

import asr
from asr.kernels import cache


def test_kernels_call_only_inlined_functions():
    """A kernel's own copy of another kernel rounds differently, and only cached runs would use it."""
    names = [found.name for found in pkgutil.walk_packages(asr.__path__, "asr.")]
    compiled = {
        value
        for name in names
        for value in vars(importlib.import_module(name)).values()
        if isinstance(value, Dispatcher)
    }
    calls = [
        (caller.__name__, callee)
        for caller in compiled
        for name in caller.py_func.__code__.co_names
        if isinstance(callee := caller.py_func.__globals__.get(name), Dispatcher)
    ]
    assert len(calls) > 20
    assert [(name, each.__name__) for name, each in calls if not each.targetoptions.get("forceinline")] == []


def test_a_shared_source_that_has_moved_is_an_error(monkeypatch):
    monkeypatch.setattr(cache, "_SHARED_SOURCES", ("moved.py",))
    with pytest.raises(FileNotFoundError):
        cache.kernel_folder.__wrapped__()
