-- A database as format 1 has it. Never edit this: a later format must migrate it.

CREATE TABLE ropewalk (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE jobs ( position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, owner TEXT NOT NULL,
  state TEXT NOT NULL, priority BIGINT NOT NULL, work_key TEXT NOT NULL, solver_version BIGINT NOT
  NULL, idempotency_key TEXT, request_digest TEXT, request_size BIGINT NOT NULL, timeout BIGINT NOT
  NULL, created BIGINT NOT NULL, started BIGINT, finished BIGINT, lease_until BIGINT, attempts
  BIGINT NOT NULL DEFAULT 0, faults BIGINT NOT NULL DEFAULT 0, is_long BIGINT NOT NULL DEFAULT 0,
  progress BIGINT NOT NULL DEFAULT 0, result TEXT, result_size BIGINT, reused_from TEXT,
  cpu_only_reason TEXT, label TEXT, error TEXT, stages TEXT);
CREATE INDEX jobs_live ON jobs (state, priority DESC, position) WHERE finished IS NULL;
CREATE INDEX jobs_ended ON jobs (finished) WHERE finished IS NOT NULL;
CREATE INDEX jobs_by_work ON jobs (work_key, state);
CREATE UNIQUE INDEX jobs_by_idempotency ON jobs (idempotency_key, owner) WHERE idempotency_key IS
  NOT NULL;
CREATE TABLE requests (position INTEGER PRIMARY KEY, body BLOB NOT NULL);
CREATE TABLE needs (job TEXT NOT NULL, id TEXT NOT NULL, is_job BIGINT NOT NULL, input TEXT NOT
  NULL, PRIMARY KEY (job, id));
CREATE INDEX needs_by_id ON needs (id);
CREATE TABLE blobs (name TEXT PRIMARY KEY, asset TEXT, size BIGINT NOT NULL, used BIGINT NOT NULL,
  body BLOB);
CREATE UNIQUE INDEX blobs_by_asset ON blobs (asset) WHERE asset IS NOT NULL;

INSERT INTO ropewalk VALUES ('format_version', '1'), ('id', '11111111111111111111111111111111');
INSERT INTO jobs (position, id, owner, state, priority, work_key, solver_version, request_size,
  timeout, created, started, finished, lease_until, attempts, progress, result, result_size, label,
  stages) VALUES
  (1, 'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa1', 'local', 'succeeded', 50, 'one', 1, 80, 0,
   1767225600000, 1767225600001, 1767225600002, 0, 1, 1000000,
   'cccccccccccccccccccccccccccccccc', 332, 'old', '[]'),
  (2, 'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa2', 'local', 'running', 50, 'two', 1, 130, 0,
   1767225600000, 1767225600003, NULL, 1767225630003, 1, 0, NULL, NULL, NULL, '[]'),
  (3, 'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa3', 'local', 'queued', 90, 'three', 1, 100, 0,
   1767225600000, NULL, NULL, NULL, 0, 0, NULL, NULL, NULL, '[]');
INSERT INTO requests VALUES
  (1, CAST('{"inputs": {"dot": {"points": [[4, 5, 6]]}}, "stages": [], "label": "old"}' AS BLOB)),
  (2, CAST('{"stages": [], "inputs": {"dot": {"format": "obj",
    "asset": "d84416b98ab0f76a39095f9653d2fa0436d3ce2d7a326f708c6be9547771c4ef"}}}' AS BLOB)),
  (3, CAST('{"stages": [], "inputs": {"dot": {"geometry": "dot",
    "job": "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa2"}}}' AS BLOB));
INSERT INTO needs VALUES
  ('aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa2',
   'd84416b98ab0f76a39095f9653d2fa0436d3ce2d7a326f708c6be9547771c4ef', 0, 'dot'),
  ('aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa3', 'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa2', 1, 'dot');
INSERT INTO blobs VALUES
  ('bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb',
   'd84416b98ab0f76a39095f9653d2fa0436d3ce2d7a326f708c6be9547771c4ef', 8, 1767225600000, NULL),
  ('cccccccccccccccccccccccccccccccc', NULL, 332, 1767225600000, CAST(
    X'3801000000000000' ||
    '{"__metadata__":{"ropewalk":"{\"format_version\":1,\"frames\":[1],\"fps\":24,\"up\":\"y\' ||
    '",\"meters_per_unit\":1,\"solver_version\":1,\"geometry\":{\"dot\":{\"interpolation\":{}' ||
    '}},\"report\":[],\"warnings\":[]}"},"dot/points":{"dtype":"F32","shape":[1,3],"data_offs' ||
    'ets":[0,12]}}                                   ' ||
    X'000080400000a0400000c040' AS BLOB));
