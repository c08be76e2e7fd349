import asyncio
from concurrent.futures import ThreadPoolExecutor

from provenance import authority
from runtime import pool, wakeups
from tests.cast import add_principal


def test_a_check_sees_what_was_committed_while_it_was_queued(db):
    def queued_work():
        with ThreadPoolExecutor() as elsewhere:
            elsewhere.submit(add_principal, "alice").result()
        return wakeups.attempt(lambda: authority.now().rev)

    async def main():
        return await pool.run(queued_work)

    assert asyncio.run(main()) == 1
