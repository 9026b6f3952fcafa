-- A block is filed under its last piece. It is compressed already.
CREATE TABLE messor.packed (
  key bigint, finish bigint, harvest int, part smallint, bytes bytea NOT NULL,
  PRIMARY KEY (harvest, key, part, finish));
ALTER TABLE messor.packed ALTER bytes SET STORAGE EXTERNAL;
UPDATE messor.version SET number = 2;
