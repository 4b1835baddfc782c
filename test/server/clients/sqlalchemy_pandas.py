"""SQLAlchemy 2 and pandas, with default settings, on both drivers. libpq's variables name the server.

PostgreSQL 15 passes every test here but those of `BitloomOnly`, so it can be used to check a new one.
"""

import unittest
import warnings
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import sqlalchemy as sa
from pandas.testing import assert_frame_equal
from sqlalchemy import orm
from sqlalchemy.dialects import postgresql as pg

MOMENT = datetime(2024, 2, 29, 23, 59, 58, 123456)

# A column's name, its type as declared and as reflected, and a value.
TYPES = [
    ("flag", sa.Boolean, "BOOLEAN", True),
    ("small", sa.SmallInteger, "SMALLINT", -32768),
    ("whole", sa.Integer, "INTEGER", 2**31 - 1),
    ("big", sa.BigInteger, "BIGINT", 2**63 - 1),
    ("price", sa.Numeric(12, 2), "NUMERIC(12, 2)", Decimal("-1234567890.05")),
    ("single", sa.REAL, "REAL", 1.5),
    ("ratio", sa.Double, "DOUBLE PRECISION", 0.1 + 0.2),
    ("code", sa.String(8), "VARCHAR(8)", "100% 'é'"),
    ("Free Text", sa.Text, "TEXT", "a\\b\n\t☃"),
    ("day", sa.Date, "DATE", MOMENT.date()),
    ("clock", sa.Time, "TIME WITHOUT TIME ZONE", MOMENT.time()),
    ("moment", sa.DateTime, "TIMESTAMP WITHOUT TIME ZONE", MOMENT),
    ("instant", sa.DateTime(True), "TIMESTAMP WITH TIME ZONE", MOMENT.replace(tzinfo=timezone(timedelta(hours=2)))),
    ("span", sa.Interval, "INTERVAL", timedelta(days=-3, microseconds=7)),
    ("token", sa.Uuid, "UUID", UUID("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11")),
    ("bytes", sa.LargeBinary, "BYTEA", b"\x00\xff'\\"),
    ("document", sa.JSON(none_as_null=True), "JSON", {"a": [1, None, "x"]}),
    ("numbers", sa.ARRAY(sa.Integer), "INTEGER[]", [1, None, 3]),
    ("tags", sa.ARRAY(sa.Text), "TEXT[]", ["a,b", '"', "NULL"]),
]


def frame_of_every_dtype():
    return pd.DataFrame(
        {
            "int8": np.array([-128, 0, 127], "int8"),
            "int32": np.array([-(2**31), 0, 1], "int32"),
            "int64": [2**63 - 1, 0, -(2**63)],
            "uint32": np.array([2**32 - 1, 0, 1], "uint32"),
            "nullable": pd.array([1, None, 3], "Int64"),
            "float32": np.array([1.5, np.nan, -0.25], "float32"),
            "float64": [0.1 + 0.2, np.nan, 1e300],
            "tiny": [5e-324, np.inf, -1.2345678901234567e-25],
            "bool": [True, False, True],
            "boolean": pd.array([True, None, False], "boolean"),
            "Free text (%)": ["it's 100%", None, "\\N ☃\n"],
            "string": pd.array(["", None, "x"], "string"),
            "category": pd.Categorical(["b", None, "a"]),
            "moment": pd.to_datetime([MOMENT, None, datetime(1900, 1, 1)]),
            "instant": pd.to_datetime([MOMENT, None, datetime(2024, 7, 1)]).tz_localize("Europe/Paris"),
            "day": [date(2024, 2, 29), None, date(1970, 1, 1)],
            "clock": [time(1, 2, 3, 4), None, time()],
            "nothing": [None, None, None],
        }
    )


def as_read(frame):
    """The frame with the dtypes that pandas gives to what it reads from any PostgreSQL."""
    numbers = dict(int8="int64", int32="int64", uint32="int64", nullable="float64", float32="float64")
    objects = {name: [None if pd.isna(v) else v for v in frame[name]] for name in ("boolean", "string", "category")}
    return frame.astype(numbers).assign(**objects, instant=frame.instant.dt.tz_convert("UTC"), day=pd.to_datetime(frame.day))


class Base(orm.DeclarativeBase):
    pass


class Customer(Base):
    __tablename__ = "customers"
    id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
    name: orm.Mapped[str] = orm.mapped_column(index=True)
    credit: orm.Mapped[Decimal | None] = orm.mapped_column(sa.Numeric(10, 2))
    visits: orm.Mapped[int] = orm.mapped_column(server_default="0")
    joined: orm.Mapped[datetime] = orm.mapped_column(server_default=sa.func.now())


class Connected(unittest.TestCase):
    driver = "psycopg"

    def setUp(self):
        warnings.simplefilter("error", sa.exc.SAWarning)
        self.engine = sa.create_engine(f"postgresql+{self.driver}://")
        self.addCleanup(self.engine.dispose)

    def execute(self, *statements):
        with self.engine.begin() as connection:
            for statement in statements:
                connection.execute(sa.text(statement))

    def drop_later(self, what):
        kind, name = what.split(" ", 1)
        self.addCleanup(self.execute, f"DROP {kind} IF EXISTS {name}")

    def create(self, name, *items, **options):
        table = sa.Table(name, sa.MetaData(), *items, **options)
        table.metadata.create_all(self.engine)
        self.addCleanup(table.metadata.drop_all, self.engine)
        return table

    def rows(self, query):
        with self.engine.connect() as connection:
            return [tuple(row) for row in connection.execute(sa.text(query) if isinstance(query, str) else query)]


class Psycopg3(Connected):
    def test_every_type(self):
        table = self.create("typed", *(sa.Column(name, declared) for name, declared, _, _ in TYPES))
        values = {name: value for name, _, _, value in TYPES}
        with self.engine.begin() as connection:
            connection.execute(table.insert(), [values, dict.fromkeys(values)])

        metadata = sa.MetaData()
        metadata.reflect(self.engine)
        self.assertEqual(list(metadata.tables), ["typed"])
        found = metadata.tables["typed"]
        self.assertEqual(
            [(column.name, column.type.compile(self.engine.dialect)) for column in found.c],
            [(name, reflected) for name, _, reflected, _ in TYPES],
        )
        self.assertEqual(self.rows(found.select().order_by("flag")), [tuple(values.values()), (None,) * len(values)])
        matches = [found.c[name] == value for name, value in values.items() if name != "document"]
        self.assertEqual(self.rows(sa.select(found.c.document["a"][2].as_string()).where(*matches)), [("x",)])

    def test_keys_defaults_and_comments(self):
        self.create(
            "Order Lines",
            sa.Column("line", sa.Integer),
            sa.Column("order", sa.BigInteger, comment="Whose it's"),
            sa.Column("amount", sa.Integer, nullable=False, server_default=sa.text("1")),
            sa.Column("made", sa.DateTime(True), server_default=sa.func.now()),
            sa.Column("note", sa.Text, index=True),
            sa.PrimaryKeyConstraint("order", "line"),
            comment="One row for each item",
        )
        inspector = sa.inspect(self.engine)
        self.assertEqual(
            [(c["name"], c["nullable"], c["default"], c["comment"]) for c in inspector.get_columns("Order Lines")],
            [
                ("line", False, None, None),
                ("order", False, None, "Whose it's"),
                ("amount", False, "1", None),
                ("made", True, "now()", None),
                ("note", True, None, None),
            ],
        )
        key = inspector.get_pk_constraint("Order Lines")
        self.assertEqual((key["name"], key["constrained_columns"]), ("Order Lines_pkey", ["order", "line"]))
        indexes = [(i["name"], i["column_names"], i["unique"]) for i in inspector.get_indexes("Order Lines")]
        self.assertEqual(indexes, [("ix_Order Lines_note", ["note"], False)])
        self.assertTrue(inspector.has_index("Order Lines", "ix_Order Lines_note"))
        self.assertEqual(inspector.get_table_comment("Order Lines"), {"text": "One row for each item"})
        for read in inspector.get_foreign_keys, inspector.get_check_constraints, inspector.get_unique_constraints:
            self.assertEqual(read("Order Lines"), [])
        self.assertEqual(inspector.get_enums() + inspector.get_domains() + inspector.get_sequence_names(), [])
        self.assertRaises(sa.exc.NoSuchTableError, inspector.get_columns, "missing")

    def test_generated_keys(self):
        self.create("serials", sa.Column("id", sa.Integer, primary_key=True))
        self.create("identities", sa.Column("id", sa.BigInteger, sa.Identity(always=True, start=5), primary_key=True))
        inspector = sa.inspect(self.engine)
        [serial], [identity] = inspector.get_columns("serials"), inspector.get_columns("identities")
        self.assertEqual((serial["autoincrement"], serial["default"]), (True, "nextval('serials_id_seq'::regclass)"))
        self.assertEqual([identity["identity"][name] for name in ("always", "start", "increment")], [True, 5, 1])

    def test_views(self):
        self.create("sales", sa.Column("amount", sa.Integer))
        self.drop_later("VIEW totals")
        self.execute("INSERT INTO sales VALUES (2), (3)", "CREATE VIEW totals AS SELECT sum(amount) AS total FROM sales")
        inspector = sa.inspect(self.engine)
        self.assertEqual((inspector.get_table_names(), inspector.get_view_names()), (["sales"], ["totals"]))
        self.assertEqual(inspector.get_materialized_view_names(), [])
        self.assertRegex(inspector.get_view_definition("totals"), r"SELECT sum\(.*amount\) AS total\s+FROM sales")
        self.assertEqual(pd.read_sql_table("totals", self.engine).to_dict("list"), {"total": [5]})

    def test_temporary_tables(self):
        with self.engine.connect() as connection:
            connection.execute(sa.text("CREATE TEMPORARY TABLE scratch AS SELECT 7 AS n"))
            inspector = sa.inspect(connection)
            self.assertEqual((inspector.get_temp_table_names(), inspector.get_table_names()), (["scratch"], []))
            self.assertEqual([column["name"] for column in inspector.get_columns("scratch")], ["n"])

    def test_schemas(self):
        self.drop_later("SCHEMA staging CASCADE")
        self.drop_later("TABLE visits")
        self.execute("CREATE SCHEMA staging")
        pd.DataFrame({"a": [1]}).to_sql("visits", self.engine)
        for _ in range(2):
            pd.DataFrame({"b": [2]}).to_sql("visits", self.engine, schema="staging", if_exists="replace")
        inspector = sa.inspect(self.engine)
        self.assertEqual(inspector.default_schema_name, "public")
        self.assertLessEqual({"public", "staging"}, set(inspector.get_schema_names()))
        self.assertEqual(inspector.get_table_names("staging"), ["visits"])
        self.assertEqual(pd.read_sql_table("visits", self.engine).to_dict("list"), {"index": [0], "a": [1]})
        self.assertEqual(pd.read_sql_table("visits", self.engine, "staging").to_dict("list"), {"index": [0], "b": [2]})

    def test_to_sql_with_every_dtype(self):
        self.drop_later("TABLE frames")
        frame = frame_of_every_dtype()
        for method in None, "multi":
            with self.subTest(method):
                frame.to_sql("frames", self.engine, if_exists="replace", method=method)
                read = pd.read_sql_table("frames", self.engine, index_col="index").sort_index()
                assert_frame_equal(read.rename_axis(None), as_read(frame), check_exact=True)

    def test_to_sql_fails_appends_or_replaces(self):
        self.drop_later('TABLE "Daily"')
        index = pd.MultiIndex.from_product([["x", "y"], pd.date_range("2024-01-01", periods=600)], names=["shop", "day"])
        frame = pd.DataFrame({"sold": range(1200)}, index)
        warnings.filterwarnings("ignore", "The provided table name")
        frame[:1100].to_sql("Daily", self.engine)
        self.assertRaisesRegex(ValueError, "already exists", frame.to_sql, "Daily", self.engine)
        frame[1100:].to_sql("Daily", self.engine, if_exists="append", chunksize=30)
        chunks = list(pd.read_sql_table("Daily", self.engine, index_col=["shop", "day"], chunksize=500))
        self.assertEqual([len(chunk) for chunk in chunks], [500, 500, 200])
        assert_frame_equal(pd.concat(chunks).sort_index(), frame)

        pd.DataFrame({"other": ["z"]}).to_sql("Daily", self.engine, if_exists="replace", index=False)
        self.assertEqual(pd.read_sql("Daily", self.engine).to_dict("list"), {"other": ["z"]})

    def test_failed_replacement_keeps_the_table(self):
        self.drop_later("TABLE kept")
        pd.DataFrame({"a": [1]}).to_sql("kept", self.engine, index=False)
        with self.assertRaises(sa.exc.DataError), self.engine.begin() as connection:
            pd.DataFrame({"b": [2**40]}).to_sql("kept", connection, if_exists="replace", dtype={"b": sa.SmallInteger})
        self.assertEqual(self.rows("SELECT * FROM kept"), [(1,)])

    def test_read_sql(self):
        query = "SELECT n, n / 4.0 AS part FROM generate_series(1, 5) AS s (n) WHERE n > %(least)s ORDER BY n"
        read = pd.read_sql(query, self.engine, params={"least": 3})
        self.assertEqual(read.to_dict("list"), {"n": [4, 5], "part": [1.0, 1.25]})
        with self.engine.connect().execution_options(stream_results=True) as connection:
            chunks = pd.read_sql(query, connection, params={"least": 0}, chunksize=2)
            self.assertEqual([chunk.n.tolist() for chunk in chunks], [[1, 2], [3, 4], [5]])

    def test_upsert(self):
        table = self.create("stock", sa.Column("item", sa.Text, primary_key=True), sa.Column("held", sa.Integer))
        insert = pg.insert(table)
        upsert = insert.on_conflict_do_update(index_elements=["item"], set_={"held": table.c.held + insert.excluded.held})
        with self.engine.begin() as connection:
            connection.execute(upsert, [{"item": "a", "held": 1}, {"item": "b", "held": 2}])
            connection.execute(upsert, [{"item": "b", "held": 3}, {"item": "c", "held": 4}])
        self.assertEqual(self.rows(table.select().order_by("item")), [("a", 1), ("b", 5), ("c", 4)])

    def test_orm_session(self):
        Base.metadata.create_all(self.engine)
        self.addCleanup(Base.metadata.drop_all, self.engine)
        with orm.Session(self.engine) as session:
            ann, bob, cy = Customer(name="Ann", credit=Decimal("9.95")), Customer(name="Bob"), Customer(name="Cy")
            session.add_all([ann, bob, cy])
            session.commit()
            self.assertEqual([(c.id, c.name, c.visits) for c in (ann, bob, cy)], [(1, "Ann", 0), (2, "Bob", 0), (3, "Cy", 0)])
            self.assertLess(abs(ann.joined - datetime.now()), timedelta(days=1))

            ann.visits = Customer.visits + 2
            session.delete(bob)
            with self.assertRaises(sa.exc.IntegrityError), session.begin_nested():
                session.execute(sa.insert(Customer).values(id=3, name="Twin"))
            session.commit()

            cy.name = "Undone"
            session.flush()
            session.rollback()
            found = session.scalars(sa.select(Customer).where(Customer.id.in_([1, 2, 3])).order_by(Customer.id).limit(5))
            self.assertEqual([(c.name, c.credit, c.visits) for c in found], [("Ann", Decimal("9.95"), 2), ("Cy", None, 0)])
            self.assertEqual(session.query(Customer).filter(Customer.name.ilike("a%")).count(), 1)


class Psycopg2(Psycopg3):
    driver = "psycopg2"


class BitloomOnly(Connected):
    def test_unique_key_and_kinds_of_index(self):
        self.drop_later("TABLE events")
        self.execute("CREATE TABLE events (id INT, kind TEXT, INDEX by_kind (kind) USING BITMAP) UNIQUE KEY (id)")
        inspector = sa.inspect(self.engine)
        self.assertEqual([key["column_names"] for key in inspector.get_unique_constraints("events")], [["id"]])
        index = inspector.get_indexes("events")[0]
        self.assertEqual((index["name"], index["dialect_options"]["postgresql_using"]), ("by_kind", "bitmap"))

    def test_foreign_key_is_refused(self):
        parent = self.create("parents", sa.Column("id", sa.Text, primary_key=True))
        with self.assertRaisesRegex(sa.exc.NotSupportedError, "(?i)foreign key"):
            self.create("children", sa.Column("parent", sa.ForeignKey(parent.c.id)))


if __name__ == "__main__":
    unittest.main()
