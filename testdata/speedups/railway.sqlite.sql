-- The work on which SQLite is timed. A statement ends with its line's semicolon.
CREATE TABLE station (code TEXT PRIMARY KEY, region INT, platforms INT) WITHOUT ROWID;
CREATE TABLE track (start INT, finish INT, minutes REAL, PRIMARY KEY (start, finish));
CREATE TABLE delay (station TEXT, train INT, minutes INT, cause TEXT, UNIQUE (station, train));
CREATE INDEX by_region ON station (region);
CREATE INDEX by_train ON delay (train);
INSERT INTO station SELECT printf('S%04d', value), value % 80, 1 + value % 6 FROM generate_series(1, 2000);
INSERT INTO track SELECT value / 2 + 1, value * 37 % 2000 + 1, 3.5 + value % 17 FROM generate_series(0, 3999);
-- The rest is repeated, with numbers from 1 to 2000 for a and b.
INSERT INTO delay VALUES (printf('S%04d', {a}), {b} % 300, {b} % 25, 'signal fault near {b}')
	ON CONFLICT (station, train) DO UPDATE SET minutes = minutes + excluded.minutes;
WITH RECURSIVE trip (place, minutes, changes) AS (SELECT {a}, 0, 0 UNION ALL
	SELECT finish, trip.minutes + track.minutes, changes + 1 FROM trip JOIN track ON start = place WHERE changes < 4)
	SELECT count(DISTINCT place), min(minutes) FROM trip WHERE changes > 0;
SELECT code, platforms, (SELECT total(minutes) FROM delay WHERE station = code) AS lost
	FROM station WHERE region = {b} % 80 AND platforms > 2 ORDER BY lost DESC, code LIMIT 2;
UPDATE delay SET cause = upper(substr(cause, 1, 12)) WHERE train = {a} % 300 AND minutes > 20;
SELECT count(*) FROM station s LEFT JOIN delay d ON d.station = s.code WHERE s.code GLOB 'S0' || '12*' AND s.region IN ({a} % 80, {b} % 80);
