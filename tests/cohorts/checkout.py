import os
import subprocess

ISOLATED = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_SYSTEM": os.devnull}


class Checkout:
    """A real repository, with one commit on `main` and the branch `work` checked out."""

    def __init__(self, path):
        self.path = path
        path.mkdir()
        self.git("init", "--initial-branch=main")
        self.git("config", "user.name", "Committer")
        self.git("config", "user.email", "committer@example.com")
        self.commit("founder@example.com", {"src/app.py": "one\n" + "\n" * 20 + "two\n"})
        self.git("switch", "-c", "work")

    def git(self, *arguments, author="committer@example.com", check=True, stdin=None):
        finished = subprocess.run(
            ["git", *arguments],
            cwd=self.path,
            env=os.environ | ISOLATED | {"GIT_AUTHOR_EMAIL": author},
            input=stdin,
            capture_output=True,
            text=True,
            check=check,
        )
        return finished.stdout.strip()

    def commit(self, author, files):
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message=Change", author=author)
        return self.git("rev-parse", "HEAD")

    def commit_on_main(self, author, files):
        self.git("switch", "main")
        self.commit(author, files)
        self.git("switch", "work")

    def commit_many(self, count, authors):
        """Add `count` commits to `work`, each with three new files, taking the authors in turn."""
        stream = ["reset refs/heads/work\nfrom refs/heads/main\n"]
        for number in range(count):
            who = f"Author <{authors[number % len(authors)]}> {1_700_000_000 + number} +0000"
            stream.append(f"commit refs/heads/work\ncommitter {who}\ndata 0\n")
            stream += [f"M 644 inline src/{number % 30}/{number}{x}.py\ndata 0\n" for x in "abc"]
        self.git("fast-import", "--quiet", stdin="".join(stream))
