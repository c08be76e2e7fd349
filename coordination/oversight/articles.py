"""What Regulation (EU) 2024/1689 asks, from when, and what a log cannot show. Not legal advice."""

from dataclasses import dataclass
from datetime import date

REGULATION = "Regulation (EU) 2024/1689, as amended by Regulation (EU) 2026/1744"
REVIEWED_ON = date(2027, 1, 2)

TRANSPARENCY_FROM = date(2026, 8, 2)
HIGH_RISK_FROM = {"annex_iii": date(2027, 12, 2), "annex_i": date(2028, 8, 2)}
DATES = (
    (TRANSPARENCY_FROM, "Article 50"),
    (date(2026, 12, 2), "Article 50(2), for systems on the market before 2 August 2026"),
    (HIGH_RISK_FROM["annex_iii"], "High-risk duties for Annex III systems"),
    (HIGH_RISK_FROM["annex_i"], "High-risk duties for Annex I products"),
)

# Article 73: the most days that may pass between becoming aware and reporting.
REPORTING_DAYS = {"serious": 15, "death": 10, "widespread": 2}


@dataclass(frozen=True, slots=True)
class Article:
    number: int
    title: str
    asks: str
    beyond_the_log: str
    high_risk_only: bool = True

    def applies_from(self, risk_class: str) -> date | None:
        """None if the article does not cover systems of this class."""
        return HIGH_RISK_FROM.get(risk_class) if self.high_risk_only else TRANSPARENCY_FROM


ARTICLES = (
    Article(
        12,
        "Record-keeping",
        "The system logs events automatically for as long as it is in use, so that risks and "
        "substantial changes can be noticed and its operation monitored.",
        "Prompts and tool calls that never pass through this server.",
    ),
    Article(
        13,
        "Information for deployers",
        "Deployers can interpret the output, and have instructions that cover purpose, accuracy, "
        "limits, oversight and how to read the logs.",
        "A model's reasoning. A manifest is not instructions for use.",
    ),
    Article(
        14,
        "Human oversight",
        "A person can monitor the system, override or reverse its output, and stop it safely.",
        "Whether the person paid attention, and anything the agent does elsewhere.",
    ),
    Article(
        15,
        "Accuracy, robustness and cybersecurity",
        "Accuracy metrics are declared, and the system withstands faults, tampering and "
        "adversarial input.",
        "Accuracy and model robustness. Signatures say nothing about either.",
    ),
    Article(
        19,
        "Keeping the logs",
        "Logs are kept for a period that fits the purpose, and for at least six months, unless "
        "other law requires otherwise. Article 26(6) asks the same of deployers.",
        "Which period fits your purpose.",
    ),
    Article(
        26,
        "Duties of deployers",
        "Deployers appoint competent overseers, suspend the system on risk, report serious "
        "incidents, and inform workers and the people affected.",
        "An overseer's competence, and whether a notice arrived.",
    ),
    Article(
        50,
        "Disclosure and marking",
        "People are told that they are dealing with an AI, and synthetic content is marked in a "
        "machine-readable way and can be detected.",
        "Edited text, and copies that lost their manifest. Nothing here is a watermark.",
        high_risk_only=False,
    ),
)
