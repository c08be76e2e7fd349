import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "contract.md"


def test_every_test_that_the_clause_map_names_exists():
    links = re.findall(r"\[`(\w+)`\]\((\S+?\.py)\)", PAGE.read_text())
    missing = [
        name
        for name, path in links
        if not re.search(rf"^(def )?{name}\b", (PAGE.parent / path).read_text(), re.MULTILINE)
    ]
    assert links
    assert missing == []
