"""psycopg 3 and asyncpg, with default settings. libpq's variables name the server."""

import asyncio
import io
import json
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import asyncpg
import psycopg
from psycopg.types.json import Json, Jsonb

# Each type, by a name that both Bitloom and the drivers know, with values at its edges.
SAMPLES = {
    "bool": [True, False],
    "int2": [-32768, 32767],
    "int4": [-(2**31), 2**31 - 1],
    "int8": [-(2**63), 2**63 - 1],
    "float4": [1.5, float("-inf")],
    "float8": [0.1, 1.7976931348623157e308],
    "numeric(30,4)": [Decimal("-12345678901234567890123456.7891"), Decimal("0.0001")],
    "text": ['\ufeffa\tb\n\\N "é😀", {}\r', ""],
    "varchar(9)": ["NULL", " \\. "],
    "date": [date(1, 1, 2), date(9999, 12, 30)],
    "time": [time(0, 0), time(23, 59, 59, 999999)],
    "timestamp": [datetime(1969, 12, 31, 23, 59, 59, 1), datetime(2300, 2, 28, 1, 2, 3, 456789)],
    "timestamptz": [datetime(2024, 3, 1, 2, 3, 4, 5, timezone(timedelta(hours=5, minutes=30)))],
    "interval": [timedelta(days=400, seconds=3, microseconds=7), timedelta(microseconds=-1), timedelta(0)],
    "uuid": [UUID("123e4567-e89b-12d3-a456-426614174000")],
    "bytea": [b"\x00\xff\\\n\t", b""],
}
CASES = [(name, [*values, None]) for name, values in SAMPLES.items()]
CASES += [(f"{name}[]", [values, [], None]) for name, values in CASES]
DOCUMENT = {"a": [1, 2.5, None], "é": "\t\\"}


def check(actual, expected, *context):
    assert actual == expected, (*context, actual, expected)


@contextmanager
def fails(sqlstate):
    try:
        yield
    except (psycopg.Error, asyncpg.PostgresError) as error:
        check(error.sqlstate, sqlstate, error)
    else:
        raise AssertionError(f"expected the error {sqlstate}")


def psycopg_types(conn):
    for sql_type, values in CASES:
        rows = list(enumerate(values))
        conn.execute(f"CREATE TABLE typed (n int4, v {sql_type})")
        for mark, binary in [("%s", False), ("%t", True), ("%b", False), ("%b", True)]:
            cursor = conn.cursor(binary=binary)
            for row in rows:
                check(cursor.execute(f"SELECT {mark}::{sql_type}", row[1:]).fetchone(), row[1:], sql_type, mark)
            cursor.executemany(f"INSERT INTO typed VALUES (%s, {mark})", rows)
            check(cursor.execute("SELECT * FROM typed ORDER BY n").fetchall(), rows, sql_type, mark)
            conn.execute("TRUNCATE typed")
        oids = [column.type_code for column in conn.execute("SELECT * FROM typed").description]
        for form in ["text", "binary"]:
            with conn.cursor().copy(f"COPY typed FROM STDIN (FORMAT {form})") as copy:
                copy.set_types(oids)
                for row in rows:
                    copy.write_row(row)
            with conn.cursor().copy(f"COPY (SELECT * FROM typed ORDER BY n) TO STDOUT (FORMAT {form})") as copy:
                copy.set_types(oids)
                check(list(copy.rows()), rows, sql_type, form)
            conn.execute("TRUNCATE typed")
        conn.execute("DROP TABLE typed")
    for mark, binary in [("%t", False), ("%b", True)]:
        for wrap in [Json, Jsonb]:
            row = conn.execute(f"SELECT {mark}, {mark}", [wrap(DOCUMENT), [wrap(DOCUMENT)]], binary=binary).fetchone()
            check(row, (DOCUMENT, [DOCUMENT]))


def psycopg_jobs(conn):
    conn.execute("CREATE TABLE item (id int4 PRIMARY KEY, name text)")
    conn.commit()
    cursor = conn.cursor()
    cursor.executemany("INSERT INTO item VALUES (%s, %s)", [(n, f"item {n}") for n in range(250)])
    check(cursor.rowcount, 250)
    conn.commit()
    for wanted in [["item 7", "item 9"], []]:
        check([name for (name,) in conn.execute("SELECT name FROM item WHERE name = ANY(%s) ORDER BY 1", [wanted])], wanted)

    with conn.pipeline():
        counts = [conn.execute("SELECT count(*) FROM item WHERE id < %s", [n]) for n in range(10)]
    check([count.fetchone()[0] for count in counts], list(range(10)))
    with fails("23505"), conn.pipeline():
        conn.execute("INSERT INTO item VALUES (1000, 'lost')")
        conn.execute("INSERT INTO item VALUES (1, 'twice')")
    conn.rollback()

    for binary in [False, True]:
        with conn.cursor("Named", binary=binary) as named:
            named.execute("SELECT id, name FROM item WHERE id >= %s ORDER BY id", [10])
            check([column.name for column in named.description], ["id", "name"])
            check(conn.execute("SELECT name, is_holdable FROM pg_cursors").fetchall(), [("Named", False)])
            check(named.fetchone(), (10, "item 10"))
            named.scroll(4)
            check([n for n, _ in named.fetchmany(2)], [15, 16])
            named.scroll(10, mode="absolute")
            check([n for n, _ in named], list(range(20, 250)))
    with conn.cursor("held", withhold=True) as held:
        held.execute("SELECT id FROM item ORDER BY id")
        conn.commit()
        conn.execute("DELETE FROM item")
        conn.commit()
        check(held.fetchall(), [(n,) for n in range(250)])
    check(conn.execute("SELECT name FROM pg_cursors").fetchall(), [])

    conn.execute("SELECT set_config('TimeZone', %s, %s)", ["Asia/Tokyo", True])
    check(conn.execute("SELECT timestamptz '2024-01-01 00:00Z'").fetchone()[0].hour, 9)
    conn.commit()
    check(conn.execute("SELECT current_setting('TimeZone')").fetchone(), ("UTC",))


async def asyncpg_types(conn):
    documents = [json.dumps(DOCUMENT, ensure_ascii=False, separators=(",", ":")), None]
    for at, (sql_type, values) in enumerate([*CASES, ("json", documents), ("json[]", [documents])]):
        rows, table = list(enumerate(values)), f"typed_{at}"

        async def take_rows():
            check([tuple(row) for row in await conn.fetch(f"SELECT * FROM {table} ORDER BY n")], rows, sql_type)
            dump = io.BytesIO()
            await conn.copy_from_table(table, output=dump, format="binary")
            await conn.execute(f"TRUNCATE {table}")
            return io.BytesIO(dump.getvalue())

        await conn.execute(f"CREATE TABLE {table} (n int4, v {sql_type})")
        for value in values:
            check(await conn.fetchval(f"SELECT $1::{sql_type}", value), value, sql_type)
        await conn.executemany(f"INSERT INTO {table} VALUES ($1, $2)", rows)
        await take_rows()
        check(await conn.copy_records_to_table(table, records=rows), f"COPY {len(rows)}")
        await conn.copy_to_table(table, source=await take_rows(), format="binary")
        await take_rows()


async def asyncpg_jobs(pool):
    async with pool.acquire() as conn:
        for name in ["json", "jsonb"]:
            await conn.set_type_codec(name, encoder=json.dumps, decoder=json.loads, schema="pg_catalog")
            check(await conn.fetchval(f"SELECT $1::{name}", DOCUMENT), DOCUMENT)
        kinds = await conn.fetchrow("SELECT typtype, typtype::text, upper(typtype), oid::oid - 17 FROM pg_type WHERE oid = 16")
        check(tuple(kinds), (b"b", "b", "B", -1))
        await conn.execute("CREATE TABLE event (name text, id int8 PRIMARY KEY)")
        await conn.copy_records_to_table("event", records=((n, f"e{n}") for n in range(50_000)), columns=["id", "name"])
        with fails("23505"):
            await conn.copy_records_to_table("event", records=[("lost", -1), ("twice", 1)])
        with fails("23505"):
            await conn.executemany("INSERT INTO event VALUES ($1, $2)", [("lost", -1), ("twice", 1)])
        check(tuple(await conn.fetchrow("SELECT count(*), min(id) FROM event")), (50_000, 0))
        check(await conn.fetchval("SELECT array_agg(name ORDER BY id) FROM event WHERE id = ANY($1)", [3, 5]), ["e3", "e5"])
        await conn.execute("INSERT INTO event SELECT * FROM unnest($1::text[], $2::int8[])", ["a"], [60_000, 60_001])
        check([tuple(row) for row in await conn.fetch("SELECT * FROM event WHERE id >= 60000 ORDER BY id")], [("a", 60_000), (None, 60_001)])
        async with conn.transaction():
            cursor = await conn.cursor("SELECT id FROM event WHERE id >= $1 ORDER BY id", 100)
            check(await cursor.forward(10), 10)
            check([row["id"] for row in await cursor.fetch(2)], [110, 111])
            check([row["id"] async for row in conn.cursor("SELECT id FROM event WHERE id < 120 ORDER BY id")], list(range(120)))
        await conn.execute("SELECT set_config('application_name', $1, false)", "borrowed")
        check(conn.get_settings().application_name, "borrowed")
        await conn.execute("DECLARE forgotten CURSOR WITH HOLD FOR SELECT 1")
    # The pool has reset its one connection.
    check(await pool.fetchval("SELECT current_setting('application_name')"), "")
    check(await pool.fetch("SELECT name FROM pg_cursors"), [])


async def run_asyncpg():
    async with asyncpg.create_pool(min_size=1, max_size=1) as pool:
        async with pool.acquire() as conn:
            await asyncpg_types(conn)
        await asyncpg_jobs(pool)


with psycopg.connect(autocommit=True) as connection:
    psycopg_types(connection)
with psycopg.connect() as connection:
    psycopg_jobs(connection)
asyncio.run(run_asyncpg())
