"""How large a roster may be."""

MAX_ROSTER_BYTES = 2 << 20
MAX_ROWS = 5_000
MAX_COLUMNS = 200
"""Not counting a gradebook's grades."""
MAX_CELL_LENGTH = 1_000
MAX_NAME_CELL_LENGTH = 200

MAX_WORKBOOK_BYTES = 64 << 20
"""Unpacked."""
MAX_WORKBOOK_MEMORY = 512 << 20
MAX_WORKBOOK_SECONDS = 20
