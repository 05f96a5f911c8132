-- One invocation that could launch workers, or all the steps of a host up to their report.
CREATE TABLE runs (
    number     INTEGER PRIMARY KEY,
    started_at TEXT NOT NULL,
    driver     TEXT NOT NULL,
    -- Whether what it staged in the ledger is the state that later runs are compared with.
    accepted   INTEGER NOT NULL DEFAULT 0
) STRICT;

-- One launch, whose id is the name of its folder under runs/; or one result that was handed in,
-- whose id is that name, a slash and the id of its task.
CREATE TABLE attempts (
    id            TEXT PRIMARY KEY,
    run           INTEGER NOT NULL REFERENCES runs,
    packet_id     TEXT NOT NULL,
    lane          TEXT NOT NULL,
    outcome       TEXT NOT NULL,
    detail        TEXT NOT NULL,
    started_at    TEXT NOT NULL,
    ended_at      TEXT NOT NULL,
    input_tokens  INTEGER,
    output_tokens INTEGER,
    cost_usd      REAL,
    estimated_tokens INTEGER NOT NULL
) STRICT;
CREATE INDEX attempts_by_run ON attempts (run);

-- One lens applied to one version of one file. `--fresh` marks a review as superseded; it is
-- deleted only when its replacement is stored.
CREATE TABLE reviews (
    id            INTEGER PRIMARY KEY,
    path          TEXT NOT NULL,
    hash          TEXT NOT NULL,
    file_kind     TEXT NOT NULL,
    lens          TEXT NOT NULL,
    lens_version  TEXT NOT NULL,
    reviewer_kind TEXT NOT NULL,
    reviewer      TEXT NOT NULL,
    attempt       TEXT NOT NULL,
    superseded    INTEGER NOT NULL DEFAULT 0,
    -- The ids of earlier findings that the reviewer declared mended, as JSON, if there are any.
    mended        TEXT,
    UNIQUE (path, hash, lens, reviewer_kind)
) STRICT;
CREATE INDEX reviews_by_hash ON reviews (hash);
CREATE INDEX reviews_that_mend ON reviews (path) WHERE mended IS NOT NULL;

-- What a review found: a grounded finding, as JSON.
CREATE TABLE findings (
    id       INTEGER PRIMARY KEY,
    review   INTEGER NOT NULL REFERENCES reviews ON DELETE CASCADE,
    sighting TEXT NOT NULL
) STRICT;
CREATE INDEX findings_by_review ON findings (review);

-- What another analyzer found in one version of a file: a grounded finding, as JSON.
CREATE TABLE leads (
    id       INTEGER PRIMARY KEY,
    tool     TEXT NOT NULL,
    path     TEXT NOT NULL,
    hash     TEXT NOT NULL,
    sighting TEXT NOT NULL
) STRICT;
CREATE INDEX leads_by_path ON leads (path);

-- What a second reviewer made of a claim about one version of a file, as JSON.
CREATE TABLE verdicts (
    path      TEXT NOT NULL,
    hash      TEXT NOT NULL,
    claim     TEXT NOT NULL,
    lens      TEXT NOT NULL,
    judgement TEXT NOT NULL,
    PRIMARY KEY (path, hash, claim)
) STRICT;

-- Every finding that is open, or was resolved, as JSON; and the run that last wrote it.
CREATE TABLE ledger (
    id    TEXT PRIMARY KEY,
    run   INTEGER NOT NULL REFERENCES runs,
    entry TEXT NOT NULL
) STRICT;

-- A file that a run gave up on.
CREATE TABLE set_aside (
    path          TEXT NOT NULL,
    hash          TEXT NOT NULL,
    reviewer_kind TEXT NOT NULL,
    run           INTEGER NOT NULL REFERENCES runs,
    reason        TEXT NOT NULL,
    -- 0 if the run counts against the file, 1 if an outage was presumed, 2 if a worker stated one.
    excused       INTEGER NOT NULL,
    PRIMARY KEY (path, hash, reviewer_kind, run)
) STRICT;

-- A file that was in a failed attempt of a run, and in no successful one since.
CREATE TABLE failed_files (
    path          TEXT NOT NULL,
    hash          TEXT NOT NULL,
    reviewer_kind TEXT NOT NULL,
    run           INTEGER NOT NULL REFERENCES runs,
    PRIMARY KEY (path, hash, reviewer_kind, run)
) STRICT;
