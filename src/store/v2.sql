-- Whether the run audited a change, with `--since`.
ALTER TABLE runs ADD COLUMN is_branch INTEGER NOT NULL DEFAULT 0;
-- The snapshot that was accepted when the run began. Its report is told against that one.
ALTER TABLE runs ADD COLUMN base INTEGER;

-- One lens applied to one version of one file. The latest of each counts.
CREATE TABLE new_reviews (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    run           INTEGER,
    path          TEXT NOT NULL,
    hash          TEXT NOT NULL,
    file_kind     TEXT NOT NULL,
    lens          TEXT NOT NULL,
    lens_version  TEXT NOT NULL,
    reviewer_kind TEXT NOT NULL,
    reviewer      TEXT NOT NULL,
    -- `--fresh` has asked for another review. This one counts until that is stored.
    superseded    INTEGER NOT NULL DEFAULT 0,
    -- The ids of the findings that the reviewer was asked about, and declared fixed, as JSON.
    asked         TEXT,
    fixed         TEXT,
    -- What it covers, as JSON, unless that is the whole file.
    extent        TEXT
) STRICT;

-- Version 1 did not record what a reviewer was asked about: it was all that had been found before.
CREATE TEMP TABLE sighted AS
    SELECT ledger.id AS finding, entry ->> 'path' AS path, (
        SELECT coalesce(max(id), 0) FROM reviews WHERE reviewer_kind = 'model'
        AND path = entry ->> 'path' AND hash = entry ->> 'sighted_in'
    ) AS review FROM ledger;
CREATE INDEX temp.sighted_by_path ON sighted (path);
INSERT INTO new_reviews
    SELECT id, (SELECT run FROM attempts WHERE attempts.id = attempt), path, hash, file_kind, lens,
           lens_version, reviewer_kind, reviewer, superseded, (
               SELECT nullif(json_group_array(finding), '[]') FROM sighted
               WHERE reviewer_kind = 'model' AND sighted.path = reviews.path AND review < reviews.id
           ), mended, NULL
FROM reviews;
DROP TABLE sighted;

-- What a review found: a grounded finding with the code that it depends on, as JSON.
CREATE TABLE sightings (
    id       INTEGER PRIMARY KEY,
    review   INTEGER NOT NULL REFERENCES new_reviews ON DELETE CASCADE,
    sighting TEXT NOT NULL
) STRICT;
INSERT INTO sightings SELECT * FROM findings;
DROP TABLE findings;
DROP TABLE reviews;
ALTER TABLE new_reviews RENAME TO reviews;
CREATE INDEX reviews_by_hash ON reviews (hash);
CREATE INDEX sightings_by_review ON sightings (review);

-- What a reviewer made of a claim, or of a rechecked finding, in one version of a file.
CREATE TABLE new_verdicts (
    id           INTEGER PRIMARY KEY,
    path         TEXT NOT NULL,
    hash         TEXT NOT NULL,
    claim        TEXT NOT NULL,
    lens         TEXT NOT NULL,
    -- The latest review at the time. A later review of this version and lens voids the verdict.
    after_review INTEGER NOT NULL,
    judgement    TEXT NOT NULL
) STRICT;
INSERT INTO new_verdicts
    SELECT NULL, path, hash, claim, lens, (SELECT coalesce(max(id), 0) FROM reviews), judgement
    FROM verdicts;
DROP TABLE verdicts;
ALTER TABLE new_verdicts RENAME TO verdicts;
CREATE INDEX verdicts_by_hash ON verdicts (hash);

-- A finding of one version of a change, as JSON.
CREATE TABLE branch_findings (
    serial     INTEGER PRIMARY KEY AUTOINCREMENT,
    run        INTEGER NOT NULL REFERENCES runs,
    finding_id TEXT NOT NULL,
    hash       TEXT NOT NULL,
    finding    TEXT NOT NULL,
    UNIQUE (finding_id, hash)
) STRICT;

CREATE TABLE snapshots (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    -- Digests of each path and its content.
    versions BLOB NOT NULL
) STRICT;

CREATE TABLE snapshot_findings (
    snapshot INTEGER NOT NULL REFERENCES snapshots ON DELETE CASCADE,
    finding  TEXT NOT NULL
) STRICT;
CREATE INDEX findings_by_snapshot ON snapshot_findings (snapshot);

-- The main line's `latest` and `accepted` snapshots.
CREATE TABLE pointers (
    name     TEXT PRIMARY KEY,
    snapshot INTEGER NOT NULL REFERENCES snapshots
) STRICT;
CREATE INDEX leads_by_hash ON leads (hash);

-- The files that the reviewer of `subject` last read with its tools.
CREATE TABLE reads (
    subject TEXT NOT NULL,
    path    TEXT NOT NULL,
    PRIMARY KEY (subject, path)
) STRICT, WITHOUT ROWID;
