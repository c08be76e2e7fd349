"""Who is acting, in the terms that manifests record."""

from dataclasses import dataclass
from typing import Literal, Self

from provenance import capabilities
from provenance.models import Principal


@dataclass(frozen=True, slots=True)
class Actor:
    name: str
    origin: Literal["ai", "human", "system"] = "ai"
    principal: Principal | None = None
    grants: frozenset[str] = frozenset()
    # Admin users and jobs: their door has checked their rights, and stops do not bind them.
    is_operator: bool = False

    @classmethod
    def of(cls, principal: Principal) -> Self:
        origin: Literal["ai", "human"] = "human" if principal.is_human else "ai"
        return cls(principal.acting_agent, origin, principal, frozenset(principal.grants))

    @classmethod
    def user(cls, username: str) -> Self:
        return cls(f"user:{username}", "human", is_operator=True)

    @classmethod
    def system(cls, job: str) -> Self:
        return cls(f"system:{job}", "system", is_operator=True)

    def holds(self, capability: str) -> bool:
        return self.is_operator or capabilities.covers(self.grants, capability)


ANONYMOUS = Actor("anonymous", "system")
