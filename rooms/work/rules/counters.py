"""The two fences of shared work: a resource's revision and a claim's epoch."""

from runtime.errors import Conflict, Stale


def expect_revision(resource: str, expected: str | None, current: str | None) -> None:
    if expected != current:
        raise Stale(
            f"{resource}.precondition_failed",
            f"the {resource} is at revision {current or 'none'}, not {expected or 'none'}",
            hint=f"Read the {resource} again before you decide whether to retry.",
            expected_revision=expected,
            current_revision=current,
        )


def fenced(epoch: str) -> Conflict:
    return Conflict("claim.fenced", f"you hold no current claim with epoch {epoch}")
