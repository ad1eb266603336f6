// What users stored must open in every later release: never edit an entry, only add one.

export const SETTINGS_MIGRATIONS: readonly string[] = [
  `CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
   CREATE TABLE plugin_modules (id TEXT PRIMARY KEY, module TEXT NOT NULL) WITHOUT ROWID;
   CREATE TABLE plugin_switches (id TEXT PRIMARY KEY, enabled INTEGER NOT NULL) WITHOUT ROWID;
   CREATE TABLE api_keys (provider TEXT PRIMARY KEY, key TEXT NOT NULL) WITHOUT ROWID;
   CREATE TABLE trust (
     project TEXT NOT NULL, name TEXT NOT NULL, fingerprint TEXT NOT NULL, approved INTEGER NOT NULL,
     PRIMARY KEY (project, name)
   ) WITHOUT ROWID;
   CREATE TABLE state (
     project TEXT NOT NULL, owner TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL,
     PRIMARY KEY (project, owner, key)
   ) WITHOUT ROWID;`,
];

export const SESSION_MIGRATIONS: readonly string[] = [
  `CREATE TABLE sessions (
     id TEXT PRIMARY KEY, folder TEXT NOT NULL, title TEXT NOT NULL, name TEXT, model TEXT,
     head INTEGER NOT NULL, updated INTEGER NOT NULL, holder TEXT
   ) WITHOUT ROWID;
   CREATE INDEX sessions_by_folder ON sessions (folder, updated);
   CREATE INDEX sessions_by_time ON sessions (updated);
   CREATE TABLE messages (
     row INTEGER PRIMARY KEY, session TEXT NOT NULL, id INTEGER NOT NULL, parent INTEGER NOT NULL, json TEXT NOT NULL,
     UNIQUE (session, id)
   );
   CREATE VIRTUAL TABLE message_search USING fts5 (text, content = '', contentless_delete = 1);
   CREATE TABLE session_state (
     session TEXT NOT NULL, owner TEXT NOT NULL, key TEXT NOT NULL, head INTEGER NOT NULL, value TEXT NOT NULL,
     PRIMARY KEY (session, owner, key, head)
   ) WITHOUT ROWID;
   CREATE TABLE requests (session TEXT NOT NULL, json TEXT NOT NULL);
   CREATE INDEX requests_by_session ON requests (session);
   CREATE TABLE history (id INTEGER PRIMARY KEY, text TEXT NOT NULL UNIQUE);`,
];
