-- Rows are only ever added. Their order is their rowid, and times are ISO 8601 in UTC.

CREATE TABLE rounds (
    name TEXT PRIMARY KEY,
    plan TEXT NOT NULL  -- JSON: the settings, scheme, forms and codebook, frozen
);

-- One person's turn at one item. `task` is random, and is the only id that a server sees.
CREATE TABLE assignments (
    task TEXT PRIMARY KEY,
    round TEXT NOT NULL REFERENCES rounds (name),
    rater TEXT NOT NULL,
    role TEXT NOT NULL,
    unit TEXT NOT NULL,
    item TEXT NOT NULL,
    author TEXT,
    severe INTEGER NOT NULL,
    replaces TEXT  -- the task that was skipped, set aside or left behind
);

-- What a round knows of an item beforehand: its gold value, a model's suggestion, or the votes in dispute.
CREATE TABLE givens (
    round TEXT NOT NULL REFERENCES rounds (name),
    kind TEXT NOT NULL,
    unit TEXT NOT NULL,
    item TEXT NOT NULL,
    question TEXT NOT NULL,
    value TEXT NOT NULL
);

-- Assignments that are no longer wanted.
CREATE TABLE closures (
    task TEXT PRIMARY KEY REFERENCES assignments (task) ON DELETE CASCADE,
    reason TEXT NOT NULL,
    at TEXT NOT NULL
);

CREATE TABLE projects (
    round TEXT NOT NULL REFERENCES rounds (name),
    rater TEXT NOT NULL,
    unit TEXT NOT NULL,
    server TEXT NOT NULL,  -- a team server's address, or '' for the rater's own
    project INTEGER NOT NULL,
    account INTEGER NOT NULL  -- the rater's user id there
);

-- Written before and after each import, so that the next push knows if one may still be under way.
CREATE TABLE imports (
    marker TEXT NOT NULL,
    expected INTEGER NOT NULL,  -- how many tasks the project should then have, or 0 once it is up to date
    at TEXT NOT NULL
);

CREATE TABLE deliveries (
    task TEXT PRIMARY KEY REFERENCES assignments (task) ON DELETE CASCADE,
    at TEXT NOT NULL
);

-- Each version of each annotation that was ever pulled.
CREATE TABLE responses (
    id INTEGER PRIMARY KEY,
    task TEXT NOT NULL REFERENCES assignments (task) ON DELETE CASCADE,
    status TEXT NOT NULL CHECK (status IN ('answer', 'skip', 'set aside')),
    reason TEXT,
    answers TEXT NOT NULL,  -- JSON: a value for each question
    identifier INTEGER NOT NULL,
    off_topic INTEGER NOT NULL,
    rated_at TEXT,
    seconds REAL,
    pulled_at TEXT NOT NULL
);
CREATE INDEX responses_by_task ON responses (task, status);

-- Labels from a spreadsheet or a vote. Those that follow from the responses alone are not stored.
CREATE TABLE decisions (
    unit TEXT NOT NULL,
    item TEXT NOT NULL,
    question TEXT NOT NULL,
    value TEXT NOT NULL,
    method TEXT NOT NULL,
    votes TEXT NOT NULL,  -- the votes that it rested on
    at TEXT NOT NULL
);

-- What the coordinator did about a post.
CREATE TABLE repairs (
    item TEXT NOT NULL,
    action TEXT NOT NULL CHECK (action IN ('mended', 'kept', 'dropped')),
    digest TEXT NOT NULL,  -- of the text afterwards
    at TEXT NOT NULL
);

-- Sheets that curate wrote and files that it pulled, which a withdrawal must reach.
CREATE TABLE files (
    path TEXT PRIMARY KEY,  -- relative, if inside the study
    ours INTEGER NOT NULL
);
