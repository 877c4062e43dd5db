"""Times one `get` in a store with many projects, whose folders have one name or distinct ones."""

from statistics import median

from esfis.core import Store
from esfis.core.storage.log import Entry
from esfis.core.types.memory import Content
from tests.benchmarks.report import print_table
from tests.benchmarks.servers import milliseconds
from tests.support.homes import temporary_home

PROJECTS = 1000


def measure(name_of):
    with temporary_home() as home, Store() as store:
        with store.context.transactions.writing() as writer:
            for number in range(PROJECTS):
                folder = home / f"client{number}" / name_of(number)
                content = Content(text=f"Port {number}", project=str(folder))
                writer.add(Entry(op="add", content=content, project_name=folder.name))
        return [
            median(milliseconds(action) for _ in range(25))
            for action in (lambda: store.get(1), store.memories)
        ]


def main():
    distinct, shared = measure(lambda number: f"api{number}"), measure(lambda _: "api")
    rows = zip(["get, ms", "Listing them all, ms"], distinct, shared, strict=True)
    print_table(
        ["", "Distinct names", "One name", "Ratio"], [[*row, row[2] / row[1]] for row in rows]
    )


if __name__ == "__main__":
    main()
