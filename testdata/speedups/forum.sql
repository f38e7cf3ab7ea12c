-- The work on which PostgreSQL is timed. A statement ends with its line's semicolon.
CREATE TABLE member (id bigint PRIMARY KEY, nick text UNIQUE, karma int NOT NULL DEFAULT 0, seen timestamp);
CREATE TABLE topic (id int PRIMARY KEY, author bigint, subject text, views bigint, is_closed boolean);
CREATE TABLE post (id serial PRIMARY KEY, topic int REFERENCES topic, author bigint, body text, score float8);
CREATE TABLE vote (member bigint, topic int, weight smallint, PRIMARY KEY (member, topic));
CREATE INDEX ON post (topic);
INSERT INTO member SELECT n, 'nick' || n, n % 13 FROM generate_series(1, 2000) n;
INSERT INTO topic SELECT n, n * 11 % 2000 + 1, md5(n::text), 0, n % 10 = 0 FROM generate_series(1, 2000) n;
INSERT INTO post (topic, author, body, score)
	SELECT n % 2000 + 1, n * 3 % 2000 + 1, repeat('word ', n % 9), n % 5 FROM generate_series(1, 3000) n;
ANALYZE member, topic, post;
-- The rest is repeated, with numbers from 1 to 2000 for a and b.
SELECT id, karma FROM member WHERE nick = 'nick{a}';
UPDATE member SET seen = timestamp '2024-05-01' + interval '{b} minutes' WHERE id = {a};
SELECT t.subject, m.nick FROM topic t, member m WHERE t.id = {b} AND m.id = t.author AND NOT t.is_closed;
SELECT p.id, m.nick, length(p.body) FROM post p JOIN member m ON m.id = p.author
	WHERE p.topic = {b} ORDER BY p.score DESC, p.id LIMIT 2;
BEGIN;
INSERT INTO post (topic, author, body, score) VALUES ({b}, {a}, 'an answer to topic {b}', 0.5);
UPDATE topic SET views = views + 1 WHERE id = {b} RETURNING views;
INSERT INTO vote VALUES ({a}, {b} % 3, 1) ON CONFLICT (member, topic) DO UPDATE SET weight = vote.weight + 1;
COMMIT;
SELECT count(*), max(score) FROM post WHERE topic = {a} AND body LIKE '%word%';
SELECT nick FROM member WHERE id IN (SELECT author FROM post WHERE topic = {a}) ORDER BY nick LIMIT 1;
DELETE FROM post WHERE topic = {a} AND score < 1;
