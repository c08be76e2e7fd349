import threading

from coordination.admin.sections import url_of
from coordination.oversight import checks
from provenance import append_only, integrity, transparency
from provenance.models import IntegrityCheck, Leaf
from tests.admin.pages import put, submit, words
from tests.servers import eventually


def test_the_log_is_checked_without_anyone_asking(officer, alice, later):
    put(alice, 1)
    later(60)

    checks.check_if_due()

    assert "Log integrity Intact" in words(officer.get("/admin/"))
    assert not checks.is_under_way()


def test_a_log_is_checked_again_when_it_has_grown_or_after_a_day(alice, later):
    def checks_after(seconds):
        later(seconds)
        checks.check_if_due()
        return IntegrityCheck.objects.count()

    assert [checks_after(3600), checks_after(3600)] == [1, 1]
    put(alice, 1)
    assert [checks_after(0), checks_after(3600), checks_after(86_400)] == [2, 2, 3]


def test_a_large_log_waits_longer(alice, later, monkeypatch):
    monkeypatch.setattr(checks, "_size", lambda: 50_000)
    later(40_000)

    checks.check_if_due()

    assert not IntegrityCheck.objects.exists()


def test_a_large_log_is_checked_outside_the_request_by_one_worker(auditor, alice, monkeypatch):
    started, go_on, check = [], threading.Event(), integrity.check
    monkeypatch.setattr(checks, "SMALL_LOG", 0)
    monkeypatch.setattr(integrity, "check", lambda: (started.append(1), go_on.wait(30), check()))

    assert "A check is under way" in words(submit(auditor, url_of(IntegrityCheck, "run")))
    assert not started
    worker = threading.Thread(target=checks.check_if_due)
    worker.start()
    eventually(lambda: started)
    checks.check_if_due()
    go_on.set()
    worker.join()

    page = words(auditor.get(url_of(IntegrityCheck)))
    assert "Intact" in page
    assert "under way" not in page
    assert started == [1]


def test_the_button_reports_a_damaged_tree(officer, alice):
    transparency.advance()
    with append_only.lifted():
        Leaf.objects.update(hash=bytes(32))
    put(alice, 1)

    submit(officer, url_of(IntegrityCheck, "run"))

    assert "Log integrity Damaged" in words(officer.get("/admin/"))


def test_the_dashboard_notices_that_checks_have_stopped(officer, alice, later):
    assert "not been checked" not in words(officer.get("/admin/"))
    later(3 * 86_400)
    assert "not been checked for two days" in words(officer.get("/admin/"))
