import weakref

from explorer.data.tables import File
from explorer.server import tab_cache
from explorer.server.tab_cache import TabCache


def test_a_file_is_released_after_the_idle_timeout_without_any_further_request(monkeypatch):
    cache, file = TabCache(), File("grades.csv", b"grade\n1\n")
    cache.add_files("tab", [file])
    reference = weakref.ref(file)
    del file
    assert cache.remove_expired() == 0
    assert reference() is not None
    monkeypatch.setattr(tab_cache, "IDLE_TIMEOUT_SECONDS", -1)
    assert cache.remove_expired() == 1
    assert reference() is None


def test_the_least_recently_used_tabs_files_make_room(monkeypatch):
    monkeypatch.setattr(tab_cache, "MAX_FILE_BYTES", 25)
    cache = TabCache()
    for token in "abc":
        cache.add_files(token, [File(token, token.encode() * 10)])
    assert [len(cache.get(token).files) for token in "abc"] == [0, 1, 1]


def test_only_a_tab_that_closes_is_marked_so_that_its_jobs_stop(monkeypatch):
    cache = TabCache()
    closed, idle = cache.get("closed"), cache.get("idle")
    cache.remove("closed")
    monkeypatch.setattr(tab_cache, "IDLE_TIMEOUT_SECONDS", -1)
    assert cache.remove_expired() == 1
    assert (closed.is_closed, idle.is_closed, cache.get("closed").is_closed) == (True, False, False)


def test_a_tab_is_active_for_a_while_after_its_request():
    cache = TabCache()
    cache.get("idle").last_used_time -= 10
    cache.get("first")
    cache.get("second")
    assert [cache.count_active_tabs(token) for token in ("first", "idle", "new")] == [2, 3, 3]
