PRAGMA page_size = 512;
CREATE TABLE example (id INTEGER PRIMARY KEY, name TEXT);
INSERT INTO example (name) VALUES ('example'), ('second'), ('third'), ('fourth'), ('fifth');
