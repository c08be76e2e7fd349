def counted(number: int, noun: str) -> str:
    """`1 record`, `1,200 records`, `2 entries`."""
    plural = f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"
