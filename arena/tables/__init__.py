"""Users' tables: one reader for CSV, TSV and Excel files, and a CSV writer."""

from arena.tables.read import read_table
from arena.tables.table import Table, place
from arena.tables.texts import Texts
from arena.tables.write import spreadsheet_safe, write_table

__all__ = ["Table", "Texts", "place", "read_table", "spreadsheet_safe", "write_table"]
