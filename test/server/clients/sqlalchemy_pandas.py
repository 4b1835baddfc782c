"""SQLAlchemy 2 and pandas, with default settings. libpq's variables name the server."""

import pandas as pd
import sqlalchemy as sa

engine = sa.create_engine("postgresql+psycopg2://")
assert pd.read_sql(sa.text("SELECT 1 AS one"), engine).one.tolist() == [1]
