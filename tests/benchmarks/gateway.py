"""Times the gateway against the stdio server, and under many clients. All is on loopback."""

import http.client
import itertools
import json
import threading
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from statistics import median

from esfis.core import Store
from tests.benchmarks import servers, stores, suites
from tests.benchmarks.report import print_table
from tests.benchmarks.servers import Running
from tests.benchmarks.sync import compared, in_turns
from tests.gateway.serving import Served
from tests.support.homes import temporary_home

MEMORIES, RECALLS, CLIENTS, REQUESTS, ROUNDS = 1000, 300, 32, 640, 3


class Caller:
    """The lightest client there is, since it shares the cores with the server."""

    def __init__(self, gateway, key):
        self._connection = http.client.HTTPConnection(*gateway.address, timeout=120)
        self._headers = {"Authorization": f"Bearer {key}"}
        self.close = self._connection.close

    def post(self, path, body, **headers):
        self._connection.request("POST", path, json.dumps(body).encode(), self._headers | headers)
        response = self._connection.getresponse()
        response.read()
        return response.status

    def save(self, text):
        return self.post("/v1/memories", {"text": text}, **{"Idempotency-Key": str(uuid.uuid4())})

    def recall(self, query):
        return self.post("/v1/recall", {"query": query})

    def recall_by_mcp(self, query):
        params = {"name": "recall", "arguments": {"query": query}}
        return self.post(
            "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        )


def measure_recall(home, gateway, key, questions):
    with Running(servers.ESFIS, home) as stdio, closing(Caller(gateway, key)) as caller:
        ways = stdio.search, caller.recall_by_mcp, caller.recall
        in_turns(ways, questions[:10])
        base, by_mcp, by_rest = map(median, in_turns(ways, questions))
    rows = [compared("By MCP, ms", by_mcp, base), compared("By REST, ms", by_rest, base)]
    print_table([f"A recall among {MEMORIES:,}", "HTTP", "stdio", "Ratio"], rows)


def measure_crowd(gateway, key, store, questions, texts):
    """Every fourth request is a save."""
    statuses, rates = Counter(), {1: [], CLIENTS: []}

    def work(numbers):
        with closing(Caller(gateway, key)) as caller:
            return [
                caller.recall(questions[n % len(questions)]) if n % 4 else caller.save(next(texts))
                for n in numbers
            ]

    before = store.memories(limit=0).total
    for _, clients in itertools.product(range(ROUNDS), rates):
        shares = [
            range(n * REQUESTS // clients, (n + 1) * REQUESTS // clients) for n in range(clients)
        ]
        start = time.perf_counter()
        with ThreadPoolExecutor(clients) as pool:
            statuses.update(itertools.chain(*pool.map(work, shares)))
        rates[clients].append(REQUESTS / (time.perf_counter() - start))
    lost = statuses[201] - (store.memories(limit=0).total - before)
    errors = statuses.total() - statuses[200] - statuses[201]
    row = [*compared("Requests a second", median(rates[CLIENTS]), median(rates[1])), errors, lost]
    print_table(["", f"{CLIENTS} clients", "One", "Ratio", "Errors", "Writes lost"], [row])


def measure_stopping(gateway, key, store, texts):
    statuses, before = [], store.memories(limit=0).total

    def work(_):
        with closing(Caller(gateway, key)) as caller, suppress(OSError, http.client.HTTPException):
            while True:
                statuses.append(caller.save(next(texts)))

    threading.Timer(2, gateway.process.terminate).start()
    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(work, range(CLIENTS)))
    code, saved = gateway.process.wait(), store.memories(limit=0).total - before
    row = [f"SIGTERM under {CLIENTS} writers", statuses.count(201), saved, code]
    print_table(["", "Saves answered", "Saves made", "Exit code"], [row])


def main():
    texts = suites.generated(MEMORIES + 5000)
    questions = [" ".join(text.split()[:6]) + "?" for text in texts[:RECALLS]]
    with temporary_home() as home, Store() as store:
        stores.add_in_bulk(store, map(suites.Item, texts[:MEMORIES]))
        store.prepare()
        key, new = store.add_key("benchmark"), iter(texts[MEMORIES:])
        with Served() as gateway:
            measure_recall(home, gateway, key, questions)
            measure_crowd(gateway, key, store, questions, new)
            measure_stopping(gateway, key, store, new)


if __name__ == "__main__":
    main()
