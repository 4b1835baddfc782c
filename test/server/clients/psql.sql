CREATE TABLE items (id INT NOT NULL, name VARCHAR(30), price DECIMAL(9,2), sold DATE, fresh BOOLEAN);
CREATE INDEX by_name ON items (name) USING BITMAP;
INSERT INTO items VALUES (1, 'café', 3.5, '2024-02-29', true), (2, NULL, NULL, NULL, false);
COPY items FROM STDIN;
3	tab\there	0.10	\N	t
\.
\copy items (id, name) FROM STDIN WITH (FORMAT csv, HEADER)
id,name
4,"two
lines, and ""quotes"""
5,""
\.
SELECT * FROM items ORDER BY id;
\copy items TO 'items.csv' CSV HEADER
CREATE TABLE again AS SELECT * FROM items WHERE false;
\copy again FROM 'items.csv' CSV HEADER
\copy (SELECT * FROM again ORDER BY id) TO STDOUT
\copy (SELECT count(*) FROM (SELECT * FROM items EXCEPT SELECT * FROM again) AS lost) TO STDOUT
COPY items TO 'on-the-server.csv';
SELECT id, nmae FROM items;
\echo :LAST_ERROR_SQLSTATE
BEGIN;
DELETE FROM items;
SELECT 1 / 0;
SELECT 1;
COMMIT;
SELECT count(*) AS kept FROM items \gset
\echo :kept
CREATE TABLE keyed (id BIGINT PRIMARY KEY, "Order" TEXT DEFAULT 'none' COMMENT 'a note');
CREATE VIEW names AS SELECT name FROM items;
\dt
\di
\dv
\dn
\du
\l
\d items
\d+ keyed
\d by_name
\d+ names
\d parts.again
\d nothing
\sv names
\df
\df lower
\daS sum
\du+
\db
\dp keyed
\dT+
\dx
\o databases.txt
\l+
\o
