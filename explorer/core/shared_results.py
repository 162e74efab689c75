"""Weak caches: a result is shared for as long as some page holds a reference to it."""

from collections.abc import Callable, Hashable
from threading import Lock, RLock
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

_MAX_CACHE_ENTRIES = 16

_results: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()
_locks: WeakValueDictionary[Hashable, RLock] = WeakValueDictionary()
_caches: WeakKeyDictionary[Hashable, dict[Hashable, Any]] = WeakKeyDictionary()
_cache_lock = Lock()


def get_or_compute[T](key: Hashable, compute: Callable[[], T]) -> T:
    """Return the cached result for `key`, computing it if absent. `key` must not reference the result."""
    if (result := _results.get(key)) is not None:
        return result
    # Concurrent callers wait for the first. If that one fails or is cancelled, the next computes.
    with _cache_lock:
        lock = _locks.setdefault(key, RLock())
    with lock:
        if (result := _results.get(key)) is None:
            result = _results[key] = compute()
        return result


def get_cached[T](owner: Hashable, key: Hashable, compute: Callable[[], T]) -> T:
    """Return `compute()`, cached under `key` for as long as `owner` lives. The value must not reference `owner`.

    Each owner keeps its most recently used entries.
    """
    with _cache_lock:
        entries = _caches.setdefault(owner, {})
        value: T | None = entries.get(key)
    if value is None:
        value = compute()
    with _cache_lock:
        entries.pop(key, None)
        entries[key] = value
        if len(entries) > _MAX_CACHE_ENTRIES:
            del entries[next(iter(entries))]
    return value
