-- One source of revisions and stamps, so that a number never comes twice, even after a deletion.
CREATE SEQUENCE stamps;

CREATE TABLE server_chat_configs (
    guild_id bigint PRIMARY KEY,
    revision bigint NOT NULL DEFAULT 0,  -- Changes with the list or the settings. Buttons check it.
    stamp bigint NOT NULL DEFAULT 0,     -- Changes with any write, a key or a probe too. Caches check it.
    config jsonb NOT NULL DEFAULT '{}',
    llm_logit_biases jsonb NOT NULL DEFAULT '[]',
    removed_at timestamptz               -- Since when the bot is no longer in the server.
);

-- What was active when the server last left a provider.
CREATE TABLE saved_provider_configs (
    guild_id bigint NOT NULL REFERENCES server_chat_configs ON DELETE CASCADE,
    provider text NOT NULL,
    setup jsonb NOT NULL,
    llm_logit_biases jsonb NOT NULL,
    PRIMARY KEY (guild_id, provider)
);

-- Apart from the snapshots, so that undo never brings back a key or a right that was taken away.
CREATE TABLE provider_credentials (
    guild_id bigint NOT NULL REFERENCES server_chat_configs ON DELETE CASCADE,
    provider text NOT NULL,
    encrypted_key text,
    owner_granted boolean NOT NULL,
    PRIMARY KEY (guild_id, provider)
);

CREATE TABLE probe_results (
    guild_id bigint NOT NULL REFERENCES server_chat_configs ON DELETE CASCADE,
    provider text NOT NULL,
    model text NOT NULL,
    tokenizer_key text NOT NULL,
    verdict text NOT NULL,
    PRIMARY KEY (guild_id, provider, model, tokenizer_key)
);

-- The state before each of the last changes, for undo.
CREATE TABLE change_history (
    guild_id bigint NOT NULL REFERENCES server_chat_configs ON DELETE CASCADE,
    position bigint NOT NULL,
    label text NOT NULL,
    config jsonb NOT NULL,
    llm_logit_biases jsonb,           -- NULL if the change left the list alone.
    snapshot_provider text,           -- The snapshot that the change wrote or deleted, if any,
    snapshot_setup jsonb,             -- and what it held before. NULL if there was none.
    snapshot_logit_biases jsonb,
    PRIMARY KEY (guild_id, position)
);

-- `name` is replies, failures, catches, retries or dropped, or the id of an entry, for its own catches.
CREATE TABLE tallies (
    guild_id bigint NOT NULL REFERENCES server_chat_configs ON DELETE CASCADE,
    name text NOT NULL,
    count bigint NOT NULL,
    PRIMARY KEY (guild_id, name)
);
