-- The work on which SQLite is trained. A statement ends with its line's semicolon.
CREATE TABLE book (id INTEGER PRIMARY KEY, title TEXT, author TEXT, year INT, copies INT CHECK (copies >= 0));
CREATE TABLE reader (id INTEGER PRIMARY KEY, name TEXT UNIQUE, fines REAL);
CREATE TABLE loan (id INTEGER PRIMARY KEY, book INT, reader INT, due TEXT);
CREATE INDEX by_author ON book (author, year);
CREATE INDEX by_reader ON loan (reader, due);
INSERT INTO book SELECT value, 'book ' || value, 'author ' || (value % 150), 1900 + value % 120, 1000 FROM generate_series(1, 2000);
INSERT INTO reader SELECT value, 'reader ' || value, 0 FROM generate_series(1, 2000);
ANALYZE;
-- The rest is repeated, with numbers from 1 to 2000 for a and b.
SELECT title, year FROM book WHERE author = 'author ' || ({a} % 150) ORDER BY title DESC LIMIT 3;
BEGIN;
UPDATE book SET copies = copies - 1 WHERE id = {b};
INSERT INTO loan (book, reader, due) VALUES ({b}, {a}, date('2020-01-01', '+{b} days'));
UPDATE reader SET fines = fines + 0.25 WHERE name = 'reader {a}';
COMMIT;
SELECT b.author, count(*), max(l.due) FROM loan l JOIN book b ON b.id = l.book
	WHERE l.reader BETWEEN {a} AND {a} + 9 GROUP BY b.author ORDER BY 2 DESC, 1 LIMIT 2;
SELECT sum(copies), avg(year) FROM book WHERE id BETWEEN {b} AND {b} + 99 AND title LIKE '%7%';
DELETE FROM loan WHERE reader = {b} AND due < '2022-01-01';
