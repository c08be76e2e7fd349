import pytest

from cohorts.paths import is_exempt

NEVER_EXEMPT = [
    ".github/workflows/ci.yml",
    ".github/copilot-instructions.md",
    ".gitlab-ci.yml",
    ".claude/commands/ship.md",
    "docs/.cursor/rules/style.md",
    "AGENTS.md",
    "docs/agents.MD",
    "pkg/CLAUDE.md",
    "CLAUDE.local.md",
    "AGENTS.md. ",
    "skills/deploy/SKILL.md",
    "docs/CODEOWNERS",
    "Jenkinsfile",
    "docs/../src/app.md",
    "docs\\guide.md",
    "/docs/guide.md",
    "docs//guide.md",
    "src/app.py\x00.md",
    "docs/\u202eyp.md",
    "docs/a\u2028b.md",
]


@pytest.mark.parametrize(
    "path",
    ["README.md", "LICENSE", "docs/über 🎉.md", "pkg/NOTES.RST", "docs/img/a.png", "doc/faq.txt"],
)
def test_prose_and_its_pictures_are_documentation(path):
    assert is_exempt(path, "docs-only", {})


@pytest.mark.parametrize(
    "path",
    [
        "src/app.py",
        "docs/conf.py",
        "docs/Makefile",
        "docs/page.mdx",
        "docs/requirements.txt",
        "docs/requirements/dev.txt",
        "docs/CMakeLists.txt",
        "requirements.txt",
        "docs-site/a.png",
        "static/logo.png",
        "README.md.sh",
    ],
)
def test_code_and_build_inputs_are_not_documentation_wherever_they_sit(path):
    assert not is_exempt(path, "docs-only", {})


@pytest.mark.parametrize("path", NEVER_EXEMPT)
def test_no_reason_exempts_a_protected_path(path):
    assert not is_exempt(path, "docs-only", {})
    assert not is_exempt(path, "anything", {"anything": ["*"]})


def test_an_operators_rule_covers_only_its_own_patterns():
    rules = {"translations": ["locale/*.po"], "assets": ["static/*"]}

    assert is_exempt("locale/de/LC_MESSAGES/app.po", "translations", rules)
    assert not is_exempt("locale/build.py", "translations", rules)
    assert not is_exempt("static/a.css", "translations", rules)
    assert not is_exempt("locale/de.po", "unlisted", rules)


def test_a_screenshot_as_macos_names_it_is_documentation():
    assert is_exempt("docs/Screenshot 2026-01-05 at 9.41.00\u202fAM.png", "docs-only", {})
