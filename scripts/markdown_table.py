"""Tables and numbers as the docs show them."""


def rounded(value: float | None) -> str:
    """To three digits."""
    return "-" if value is None else f"{float(f'{value:.3g}'):g}"


def scientific(value: float) -> str:
    mantissa, exponent = f"{value:.1e}".split("e")
    return f"{mantissa}e{int(exponent)}"


def print_table(rows: list[dict[str, str]]) -> None:
    """The keys are the headings. All columns but the first are aligned to the right."""
    print(f"| {' | '.join(rows[0])} |")
    print("|---|" + "--:|" * (len(rows[0]) - 1))
    for row in rows:
        print(f"| {' | '.join(row.values())} |")
