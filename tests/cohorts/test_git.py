import os

import pytest

from cohorts import git
from cohorts.git import GitError, read_range

ALICE, BOB = "alice@example.com", "bob@example.com"


def authors_and_paths(checkout, folder="."):
    commits = read_range(checkout.path / folder, "main").commits
    return [(commit.author_email, sorted(set(commit.paths))) for commit in commits]


def test_the_range_lists_its_own_commits_oldest_first(checkout):
    first = checkout.commit(ALICE, {"a.py": "a", "b.py": "b"})
    second = checkout.commit(BOB, {})
    checkout.commit_on_main("other@example.com", {"c.py": "c"})

    found = read_range(checkout.path, "main")

    assert (found.base, found.head) == (checkout.git("rev-parse", "main"), second)
    assert [commit.sha for commit in found.commits] == [first, second]
    assert authors_and_paths(checkout) == [(ALICE, ["a.py", "b.py"]), (BOB, [])]


def test_a_rename_lists_both_sides(checkout):
    checkout.git("config", "diff.renames", "copies")
    (checkout.path / "docs").mkdir()
    checkout.git("mv", "src/app.py", "docs/app.md")
    checkout.commit(ALICE, {})

    assert authors_and_paths(checkout) == [(ALICE, ["docs/app.md", "src/app.py"])]


def test_odd_file_names_arrive_whole(checkout):
    names = [
        ":100644 x",
        "\nline\r\nbreak",
        'tab\t"quote"',
        "-dash",
        "naïve 🎉.md",
        "a" * 40 + " b@c",
    ]
    checkout.commit(ALICE, dict.fromkeys(names, "x"))
    checkout.commit(BOB, {os.fsdecode(b"latin\xe9.md"): "x"})

    assert authors_and_paths(checkout) == [(ALICE, sorted(names)), (BOB, ["latin\\xe9.md"])]


def test_mailmap_does_not_change_an_author(checkout):
    checkout.commit(ALICE, {".mailmap": f"Bob <{BOB}> <{ALICE}>\n"})

    assert checkout.git("log", "-1", "--format=%aE") == BOB
    assert authors_and_paths(checkout) == [(ALICE, [".mailmap"])]


def test_replacements_and_grafts_do_not_hide_a_commit(checkout):
    checkout.commit(ALICE, {"a.py": "a"})
    head = checkout.commit(BOB, {"b.md": "b"})
    checkout.git("replace", "--graft", head, "main")
    (checkout.path / ".git/info/grafts").write_text(f"{head} {checkout.git('rev-parse', 'main')}\n")

    assert authors_and_paths(checkout) == [(ALICE, ["a.py"]), (BOB, ["b.md"])]


def test_a_subfolder_sees_the_whole_repository(checkout):
    checkout.git("config", "diff.relative", "true")
    checkout.commit(ALICE, {"docs/a.md": "a", "a.py": "a"})

    assert authors_and_paths(checkout, "docs") == [(ALICE, ["a.py", "docs/a.md"])]


def test_an_ignored_submodule_is_still_a_changed_path(checkout):
    checkout.git("config", "diff.ignoreSubmodules", "all")
    checkout.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor")
    checkout.git("commit", "--allow-empty", "--message=Vendor", author=ALICE)

    assert authors_and_paths(checkout) == [(ALICE, ["vendor"])]


def test_a_clean_merge_changes_no_path_of_its_own(checkout):
    checkout.commit(ALICE, {"src/app.py": "ONE\n" + "\n" * 20 + "two\n"})
    checkout.commit_on_main(ALICE, {"src/app.py": "one\n" + "\n" * 20 + "TWO\n", "b.py": "b"})
    checkout.git("merge", "main", author=BOB)

    assert authors_and_paths(checkout) == [(ALICE, ["src/app.py"]), (BOB, [])]


def test_a_merge_answers_for_conflicts_it_resolves_and_files_it_slips_in(checkout):
    checkout.commit(ALICE, {"a.md": "ours"})
    checkout.commit_on_main(ALICE, {"a.md": "theirs"})
    checkout.git("merge", "main", check=False)
    checkout.commit(BOB, {"a.md": "both", "extra.py": "x"})

    assert authors_and_paths(checkout)[-1] == (BOB, ["a.md", "extra.py"])


def test_a_merge_answers_for_what_it_drops_from_the_base(checkout):
    checkout.commit(ALICE, {"a.md": "a"})
    checkout.commit_on_main(BOB, {"src/app.py": "fixed"})
    checkout.git("merge", "--strategy=ours", "main", author=ALICE)

    assert authors_and_paths(checkout)[-1] == (ALICE, ["src/app.py"])


def test_an_octopus_merge_answers_for_all_it_joins(checkout):
    for name in ("left", "right", "work"):
        checkout.git("switch", "-C", name, "main")
        checkout.commit(ALICE, {f"{name}.md": name})
    checkout.git("merge", "--no-commit", "left", "right")
    checkout.commit(BOB, {"extra.py": "x"})

    assert authors_and_paths(checkout)[-1] == (BOB, ["extra.py", "left.md", "right.md", "work.md"])


def test_an_unrelated_root_commit_lists_its_files(checkout):
    checkout.git("config", "log.showRoot", "false")
    checkout.git("switch", "--orphan", "fresh")
    checkout.commit(ALICE, {"a.py": "a"})

    assert authors_and_paths(checkout) == [(ALICE, ["a.py"])]


def test_a_shallow_clone_is_refused(checkout, tmp_path):
    checkout.commit(ALICE, {"a.py": "a"})
    checkout.git("clone", "--depth=1", checkout.path.as_uri(), str(tmp_path / "shallow"))

    with pytest.raises(GitError, match="shallow clone"):
        read_range(tmp_path / "shallow", "HEAD")


@pytest.mark.parametrize("ref", ["missing", "--all", "main..work", "HEAD:src", "^main"])
def test_a_ref_that_is_not_one_commit_is_named(checkout, ref):
    with pytest.raises(GitError, match="names no commit"):
        read_range(checkout.path, ref)


def test_a_folder_that_is_no_checkout_is_refused(tmp_path):
    with pytest.raises(GitError, match="not a git repository"):
        read_range(tmp_path, "main")


def test_a_range_past_the_limit_is_refused(checkout, monkeypatch):
    monkeypatch.setattr(git, "MAX_COMMITS", 2)
    checkout.commit_many(3, [ALICE])

    with pytest.raises(GitError, match="has 3 commits and the limit is 2"):
        read_range(checkout.path, "main")
