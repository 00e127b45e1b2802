"""Times DuckDB on the questions about a log.

Arguments: `access` or `json`, the log, the number of threads, and the names of the questions.

Prints, for each way of holding the log, its loading time and each question's time and answer; or
null if DuckDB is not installed. Python's start is in none of the times.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

Rows = list[tuple[Any, ...]]

LINES = """read_csv($path, columns = {'line': 'VARCHAR'}, delim = '\x01', quote = '', escape = '',
    header = false, auto_detect = false)"""
ACCESS_TIME = "'[%d/%b/%Y:%H:%M:%S'"


class Format(NamedTuple):
    """Two queries that give the same columns."""

    # By the reader that DuckDB has for the format.
    from_file: str
    from_lines: str


FORMATS = {
    "access": Format(
        f"""SELECT strptime(stamp, {ACCESS_TIME}) AS time, client, status, message,
            split_part(request, ' ', 2) AS path, latency[9:]::INTEGER AS latency
        FROM read_csv($path, delim = ' ', quote = '"', header = false, auto_detect = false,
            columns = {{'client': 'VARCHAR', 'identity': 'VARCHAR', 'user': 'VARCHAR',
                'stamp': 'VARCHAR', 'zone': 'VARCHAR', 'request': 'VARCHAR', 'status': 'INTEGER',
                'bytes': 'INTEGER', 'referrer': 'VARCHAR', 'agent': 'VARCHAR',
                'latency': 'VARCHAR', 'message': 'VARCHAR'}})""",
        f"""SELECT strptime(split_part(line, ' ', 4), {ACCESS_TIME}) AS time,
            split_part(line, ' ', 1) AS client, split_part(line, ' ', 9)::INTEGER AS status,
            split_part(line, '"', 8) AS message, split_part(line, ' ', 7) AS path,
            split_part(line, ' ', 13)[9:]::INTEGER AS latency
        FROM lines""",
    ),
    "json": Format(
        """SELECT time, level, client, status, msg AS message, http.path AS path, latency
        FROM read_ndjson($path, columns = {'time': 'TIMESTAMP', 'level': 'VARCHAR',
            'msg': 'VARCHAR', 'client': 'VARCHAR', 'http': 'STRUCT(path VARCHAR)',
            'status': 'INTEGER', 'latency': 'INTEGER'})""",
        """SELECT (line ->> 'time')::TIMESTAMP AS time, line ->> 'level' AS level,
            line ->> 'client' AS client, (line ->> 'status')::INTEGER AS status,
            line ->> 'msg' AS message, line ->> '$.http.path' AS path,
            (line ->> 'latency')::INTEGER AS latency
        FROM lines""",
    ),
}


class Question(NamedTuple):
    # About the table or view `log`.
    query: str
    # Gives the members of Warpdesk's result.
    answer: Callable[[Rows], dict[str, object]]


def top_values(column: str) -> Question:
    return Question(
        f"""SELECT {column}::VARCHAR AS value, count(*) AS lines, count(*) OVER () FROM log
        GROUP BY {column} ORDER BY lines DESC, value LIMIT 100""",
        lambda rows: {"distinct": rows[0][2], "top": [row[:2] for row in rows]},
    )


def statistics(rows: Rows) -> dict[str, object]:
    *totals, percentiles = rows[0]
    names = ["count", "min", "max", "sum", "p50", "p90", "p95", "p99"]
    return {"stats": dict(zip(names, [*totals, *percentiles], strict=True))}


QUESTIONS = {
    "status": top_values("status"),
    "level": top_values("level"),
    "path": top_values("path"),
    "client": top_values("client"),
    "where": Question(
        "SELECT count(*) FROM log WHERE status >= 500", lambda rows: {"matching_lines": rows[0][0]}
    ),
    "timeline": Question(
        """SELECT strftime(minute, '%Y-%m-%dT%H:%M:%SZ'), lines
        FROM (SELECT date_trunc('minute', time) AS minute, count(*) AS lines FROM log GROUP BY ALL)
        ORDER BY minute""",
        lambda rows: {"timeline": rows},
    ),
    "stats": Question(
        """SELECT count(latency), min(latency), max(latency), sum(latency),
            quantile_disc(latency, [0.5, 0.9, 0.95, 0.99]) FROM log""",
        statistics,
    ),
    # DuckDB is told where the message is and what varies in it, so only its answer is of use.
    "kinds": Question(
        "SELECT count(*) AS lines FROM log GROUP BY rtrim(message, '0123456789') ORDER BY -lines",
        lambda rows: {"distinct": len(rows), "top": [[None, row[0]] for row in rows[:100]]},
    ),
}


def measure(
    statements: list[str], questions: list[str], threads: int, is_loaded: bool
) -> dict[str, object]:
    import duckdb

    def timed(query: str) -> tuple[float, Rows]:
        started = time.perf_counter()
        rows = database.execute(query).fetchall()
        return (time.perf_counter() - started) * 1e3, rows

    def ask(question: Question) -> dict[str, object]:
        ms, rows = timed(question.query)
        # A loaded table stands beside our repeated query, so it gets the better of two short runs.
        again = timed(question.query)[0] if is_loaded and ms < 2000 else ms
        return {"ms": min(ms, again), "answer": question.answer(rows)}

    with duckdb.connect(config={"threads": threads}) as database:
        database.execute("SET enable_progress_bar = false")
        load = sum(timed(statement)[0] for statement in statements)
        return {"load": load} | {name: ask(QUESTIONS[name]) for name in questions}


def main() -> None:
    name, path, threads, *questions = sys.argv[1:]
    from_file, from_lines = FORMATS[name]
    ways = {
        "file": [f"CREATE VIEW log AS {from_file}"],
        "lines": [f"CREATE TABLE lines AS FROM {LINES}", f"CREATE VIEW log AS {from_lines}"],
        "columns": [f"CREATE TABLE log AS {from_file}"],
    }
    # A view takes no parameters.
    literal = "'" + path.replace("'", "''") + "'"
    try:
        report = {
            way: measure(
                [it.replace("$path", literal) for it in steps],
                questions,
                int(threads),
                way != "file",
            )
            for way, steps in ways.items()
        }
    except ModuleNotFoundError:
        report = None
    print(json.dumps(report))


if __name__ == "__main__":
    main()
