-- Format 1. Times are Unix milliseconds, and lengths of time milliseconds.

-- A row for each pod.
CREATE TABLE runs (
	uid         TEXT NOT NULL UNIQUE,
	namespace   TEXT NOT NULL,
	pod         TEXT NOT NULL,
	gang        TEXT NOT NULL, -- empty for a pod that stands by itself
	owner       TEXT NOT NULL, -- its controller's UID
	queue       TEXT NOT NULL,
	user        TEXT NOT NULL,
	pool        TEXT NOT NULL,
	node        TEXT NOT NULL,
	outcome     TEXT NOT NULL, -- empty until it has ended
	priority    INTEGER NOT NULL,
	minimum     INTEGER NOT NULL, -- its gang's pods, or 0 for all
	max_runtime INTEGER NOT NULL,
	milli_cpu   INTEGER NOT NULL,
	memory      INTEGER NOT NULL,
	gpus        REAL NOT NULL,
	submitted   INTEGER NOT NULL,
	started     INTEGER NOT NULL, -- 0 until it has
	evicted     INTEGER NOT NULL, -- likewise; its grace period comes after this
	ended       INTEGER NOT NULL, -- likewise
	borrowed    REAL NOT NULL,    -- the part of its GPU time that was beyond its queue's promise
	lost        INTEGER NOT NULL  -- the time that its eviction lost
) STRICT;
CREATE INDEX runs_by_end ON runs (ended);

-- berth's events about evictions.
CREATE TABLE notices (
	uid       TEXT PRIMARY KEY,
	namespace TEXT NOT NULL,
	pod       TEXT NOT NULL,
	gang      TEXT NOT NULL,
	role      TEXT NOT NULL,
	time      INTEGER NOT NULL,
	notice    TEXT NOT NULL -- JSON
) STRICT;
CREATE INDEX notices_by_namespace ON notices (namespace, time);

-- The nodes as they were last seen.
CREATE TABLE nodes (name TEXT PRIMARY KEY, gpus INTEGER NOT NULL, milli_cpu INTEGER NOT NULL, memory INTEGER NOT NULL) STRICT;

-- The times at which no recorder was looking.
CREATE TABLE gaps (since INTEGER NOT NULL, until INTEGER NOT NULL) STRICT;

-- One row: the time that is covered.
CREATE TABLE period (since INTEGER NOT NULL, until INTEGER NOT NULL) STRICT;
INSERT INTO period VALUES (0, 0);
