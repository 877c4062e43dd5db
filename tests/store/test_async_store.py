import asyncio
import inspect
import threading

import pytest

from esfis.core import AsyncStore, MemoryNotFound, Store
from tests.support.homes import use_embedder


def test_operations_run_in_order_and_raise_as_they_do_when_called_directly():
    async def main():
        async with await AsyncStore.open() as store:
            saved = await asyncio.gather(*(store.remember(f"Fact {n}") for n in range(5)))
            with pytest.raises(MemoryNotFound):
                await store.get(9)
            return [result.memory.id for result in saved]

    assert asyncio.run(main()) == [1, 2, 3, 4, 5]


def test_the_loop_runs_while_an_operation_waits(store, hasher):
    released = threading.Event()

    class Slow(hasher):
        def embed(self, texts):
            assert released.wait(30)
            return super().embed(texts)

    async def main():
        asyncio.get_running_loop().call_later(0.01, released.set)
        return await AsyncStore(store).remember("Plays the oboe")

    use_embedder(store, Slow())
    assert asyncio.run(main()).status == "saved"


def test_every_operation_has_its_awaitable():
    operations = {name for name in vars(Store) if not name.startswith("_")}
    assert all(inspect.iscoroutinefunction(getattr(AsyncStore, name)) for name in operations)
