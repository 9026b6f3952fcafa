-- docs/state-format.md explains the tables. Keys are unsigned hashes, stored as their bits.

CREATE SCHEMA IF NOT EXISTS messor;
CREATE TABLE messor.version (number int NOT NULL);
INSERT INTO messor.version VALUES (1);
CREATE SEQUENCE messor.token;

CREATE TABLE messor.harvest (
  id serial PRIMARY KEY, name text UNIQUE NOT NULL, job text NOT NULL, seeds bytea NOT NULL,
  started timestamptz NOT NULL DEFAULT now(), opened timestamptz NOT NULL DEFAULT now(),
  reopenings bytea NOT NULL DEFAULT '', bulletins int NOT NULL DEFAULT 0, ending smallint);
CREATE TABLE messor.worker (
  id serial PRIMARY KEY, harvest int NOT NULL, tag text NOT NULL, place text NOT NULL, token bigint NOT NULL,
  batches bigint NOT NULL DEFAULT 0, checkpoint bytea NOT NULL DEFAULT '',
  is_idle bool NOT NULL DEFAULT false, bulletins_read int NOT NULL DEFAULT 0, UNIQUE (harvest, tag));
CREATE TABLE messor.lease (
  token bigint PRIMARY KEY, harvest int NOT NULL, worker int NOT NULL, expires timestamptz NOT NULL);
CREATE TABLE messor.shard (
  harvest int, number int, token bigint REFERENCES messor.lease ON DELETE SET NULL,
  PRIMARY KEY (harvest, number));

CREATE TABLE messor.site (harvest int, shard int, key bigint, work bigint NOT NULL, PRIMARY KEY (harvest, shard, key))
  WITH (fillfactor = 70);
CREATE TABLE messor.slot (key bigint, harvest int, part smallint, bytes bytea NOT NULL, PRIMARY KEY (harvest, key, part))
  WITH (fillfactor = 70);
CREATE TABLE messor.stream (
  key bigint, finish bigint, harvest int, part smallint, bytes bytea NOT NULL,
  PRIMARY KEY (harvest, key, part, finish));
CREATE TABLE messor.log (
  key bigint, serial bigserial, harvest int, part smallint, bytes bytea NOT NULL,
  PRIMARY KEY (harvest, key, part, serial));

CREATE TABLE messor.mail (id bigserial PRIMARY KEY, harvest int NOT NULL, recipient int NOT NULL, letters bytea NOT NULL);
CREATE INDEX ON messor.mail (harvest, recipient);
CREATE TABLE messor.bulletin (
  harvest int, number int, letters bytea, action text, is_lasting bool NOT NULL DEFAULT false,
  PRIMARY KEY (harvest, number));

CREATE TABLE messor.memory (key bigint PRIMARY KEY, warc text NOT NULL, bytes bytea NOT NULL);
CREATE TABLE messor.unsecured (id bigserial PRIMARY KEY, warc text NOT NULL, entries bytea NOT NULL);
CREATE INDEX ON messor.unsecured (warc);
CREATE TABLE messor.uploaded (warc text PRIMARY KEY);
