CREATE TABLE target (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    place TEXT NOT NULL,
    folder TEXT NOT NULL,
    words TEXT NOT NULL,
    -- Its next slot, and when a retry or a curator wants it besides.
    slot INTEGER,
    extra INTEGER,
    due INTEGER GENERATED ALWAYS AS (coalesce(min(slot, extra), slot, extra)),
    -- Seconds between harvests: fixed, or as `auto` has found them.
    period INTEGER,
    last_begun INTEGER,
    failures INTEGER NOT NULL DEFAULT 0,
    fields TEXT NOT NULL
);
CREATE INDEX target_by_place ON target (place);
CREATE INDEX target_by_due ON target (due);
CREATE INDEX target_by_folder ON target (folder, due);
CREATE TABLE gists (target INTEGER PRIMARY KEY, gists TEXT NOT NULL);
CREATE TABLE change (target INTEGER NOT NULL, time INTEGER NOT NULL, who TEXT NOT NULL, what TEXT NOT NULL, fields TEXT NOT NULL);
CREATE INDEX change_by_target ON change (target);
CREATE TABLE run (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    -- Empty for a trial.
    folder TEXT NOT NULL,
    is_urgent INTEGER NOT NULL,
    -- The collection's newest harvest before this one.
    follows TEXT NOT NULL,
    targets INTEGER NOT NULL DEFAULT 1,
    begun INTEGER NOT NULL,
    ended INTEGER,
    harvest TEXT NOT NULL DEFAULT '',
    failures INTEGER NOT NULL DEFAULT 0,
    retry_at INTEGER,
    problem TEXT NOT NULL DEFAULT ''
);
CREATE INDEX open_run ON run (id) WHERE ended IS NULL;
CREATE TABLE visit (run INTEGER NOT NULL, target INTEGER NOT NULL, seed TEXT NOT NULL, outcome TEXT, PRIMARY KEY (target, run)) WITHOUT ROWID;
CREATE INDEX visit_by_run ON visit (run);
CREATE TABLE alert (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    time INTEGER NOT NULL,
    kind TEXT NOT NULL,
    -- 0 for one about a whole collection.
    target INTEGER NOT NULL,
    folder TEXT NOT NULL,
    url TEXT NOT NULL,
    detail TEXT NOT NULL,
    is_sent INTEGER NOT NULL DEFAULT 0,
    dismissed_by TEXT,
    ended INTEGER
);
CREATE UNIQUE INDEX lasting_alert ON alert (target, kind, folder) WHERE ended IS NULL;
CREATE INDEX shown_alert ON alert (id) WHERE ended IS NULL AND dismissed_by IS NULL;
CREATE INDEX unsent_alert ON alert (id) WHERE NOT is_sent;
CREATE TABLE user (name TEXT PRIMARY KEY COLLATE NOCASE, role TEXT NOT NULL, password TEXT NOT NULL);
-- Sessions, and the tokens of programs, which do not expire.
CREATE TABLE pass (digest BLOB PRIMARY KEY, user TEXT NOT NULL COLLATE NOCASE, expires INTEGER);
