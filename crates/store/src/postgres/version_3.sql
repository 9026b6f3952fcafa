-- One row is found both by its URL and by its payload. Earlier versions had a row for each, under `key`.
ALTER TABLE messor.memory DROP CONSTRAINT memory_pkey, ALTER key DROP NOT NULL, ADD payload bigint;
CREATE INDEX ON messor.memory (key) WHERE key IS NOT NULL;
CREATE INDEX ON messor.memory (payload) WHERE payload IS NOT NULL;
CREATE TABLE messor.erasure (number serial PRIMARY KEY, line text NOT NULL);
UPDATE messor.version SET number = 3;
