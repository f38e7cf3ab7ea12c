-- The work on which PostgreSQL is trained. A statement ends with its line's semicolon.
CREATE TABLE customer (id int PRIMARY KEY, name text, city text, balance numeric(12, 2));
CREATE TABLE item (id int PRIMARY KEY, title varchar(40), price numeric(8, 2), stock int CHECK (stock >= 0));
CREATE TABLE purchase (id bigserial PRIMARY KEY, customer int REFERENCES customer, item int, amount int, day date);
CREATE INDEX ON purchase (customer, day);
CREATE INDEX ON customer (name);
INSERT INTO customer SELECT n, 'customer ' || n, 'city ' || n % 50, 1000 FROM generate_series(1, 2000) n;
INSERT INTO item SELECT n, 'item ' || n, n % 97 + 0.99, 100000 FROM generate_series(1, 2000) n;
INSERT INTO purchase (customer, item, amount, day)
	SELECT n % 2000 + 1, n * 7 % 2000 + 1, 1, date '2020-01-01' + n % 900 FROM generate_series(1, 4000) n;
ANALYZE customer, item, purchase;
-- The rest is repeated, with numbers from 1 to 2000 for a and b.
SELECT name, balance FROM customer WHERE id = {a};
SELECT id, title, price FROM item WHERE id BETWEEN {b} AND {b} + 3 AND stock > 0 ORDER BY price, id;
BEGIN;
SELECT stock FROM item WHERE id = {b} FOR UPDATE;
UPDATE item SET stock = stock - 1 WHERE id = {b};
INSERT INTO purchase (customer, item, amount, day) VALUES ({a}, {b}, 1, date '2023-01-01' + {b}) RETURNING id;
UPDATE customer SET balance = balance - (SELECT price FROM item WHERE id = {b}) WHERE id = {a};
COMMIT;
SELECT c.city, count(*), sum(p.amount * i.price)
	FROM customer c JOIN purchase p ON p.customer = c.id LEFT JOIN item i ON i.id = p.item
	WHERE c.id IN ({a}, {b}) GROUP BY c.city ORDER BY 1;
SELECT id, CASE WHEN balance < 900 THEN upper(city) ELSE coalesce(city, '') END FROM customer c
	WHERE name = 'customer {b}' AND EXISTS (SELECT FROM purchase WHERE customer = c.id);
SELECT item, day FROM purchase WHERE customer = {b} ORDER BY day DESC, id LIMIT 3;
DELETE FROM purchase WHERE customer = {b} AND day > '2025-01-01';
