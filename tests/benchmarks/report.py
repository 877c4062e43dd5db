"""Prints results as Markdown tables, ready for docs/explanation/figures.md."""


def print_table(columns, rows, digits=1):
    def cell(value):
        if isinstance(value, float):
            return f"{value:.{digits}f}"
        return "" if value is None else str(value)

    for row in (columns, ["---"] * len(columns), *rows):
        print(f"| {' | '.join(map(cell, row))} |")
    print(flush=True)
