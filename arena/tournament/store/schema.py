"""The tables of the index, in each format."""

from arena.tournament.store.records import StoredGames

FORMAT_1 = """
CREATE TABLE runs (number INTEGER PRIMARY KEY, description TEXT NOT NULL);
CREATE TABLE games (
    cell TEXT, seed INTEGER, status TEXT, regret REAL, loss REAL, blame TEXT, reason TEXT,
    limits TEXT, retry INTEGER, folder TEXT, row INTEGER, dealt_row INTEGER, checksum INTEGER,
    PRIMARY KEY (cell, seed, limits)
) WITHOUT ROWID;
"""
COLUMNS = ", ".join(StoredGames._fields)


def _bits(column: str) -> str:
    """SQL for the number that is a game's 8 bytes in a column, if it has any."""
    digits = (
        f"(instr('123456789ABCDEF', substr(digits, {(place ^ 1) + 1}, 1)) << {4 * place})"
        for place in range(16)
    )
    own = f"SELECT hex(substr({column}, 8 * game + 1, 8)) AS digits"
    return f"SELECT {' | '.join(digits)} AS bits FROM ({own}) WHERE length(digits)"


def _real(column: str) -> str:
    """SQL for the same as a double. NaN is NULL."""
    exponent, fraction = "(bits >> 52 & 2047)", f"(bits & {2**52 - 1})"
    size = f"({fraction} + (({exponent} > 0) << 52)) * pow(2, max({exponent}, 1) - 1075)"
    is_number = f"NOT ({exponent} = 2047 AND {fraction})"
    return f"SELECT (bits >> 63 | 1) * {size} FROM ({_bits(column)}) WHERE {is_number}"


# From format 1, but for the rows of `games`. The view is for other programs: arena never reads it.
TO_FORMAT_2 = f"""
ALTER TABLE runs ADD COLUMN seal TEXT;
DROP TABLE games;
CREATE TABLE batches (
    cell TEXT, seed INTEGER, games INTEGER, status TEXT, blame TEXT, reason TEXT, limits TEXT,
    retry INTEGER, signature TEXT, findings TEXT, folder TEXT, checked TEXT,
    regrets BLOB, losses BLOB, rows BLOB, dealt_rows BLOB, checksums BLOB, seal TEXT
);
CREATE INDEX batches_by_end ON batches (cell, limits, seed + games);
CREATE TABLE reads (seal TEXT PRIMARY KEY, found TEXT NOT NULL);
CREATE TABLE variants (base TEXT, key TEXT, reads TEXT, PRIMARY KEY (base, key)) WITHOUT ROWID;
CREATE VIEW games AS
    WITH RECURSIVE places (batch, game, size) AS (
        SELECT rowid, 0, games FROM batches
        UNION ALL SELECT batch, game + 1, size FROM places WHERE game + 1 < size
    )
    SELECT cell, seed + game AS seed, status,
        ({_real("regrets")}) AS regret, ({_real("losses")}) AS loss,
        blame, reason, limits, retry, folder,
        ({_bits("rows")}) AS row, ({_bits("dealt_rows")}) AS dealt_row, findings
    FROM places JOIN batches ON batches.rowid = batch;
"""
