-- The lists of channels and characters, by scope. They belong to the server, and to no provider's snapshot.
ALTER TABLE server_chat_configs ADD narrower_lists jsonb NOT NULL DEFAULT '{}';
ALTER TABLE change_history ADD narrower_lists jsonb;  -- NULL if the change left them alone.

-- Who changed what. Unlike `change_history`, undo adds to it.
CREATE TABLE change_log (
    guild_id bigint NOT NULL REFERENCES server_chat_configs ON DELETE CASCADE,
    position bigint NOT NULL,
    made_at timestamptz NOT NULL DEFAULT now(),
    user_id bigint NOT NULL,  -- 0 if it was not made through Discord.
    difference jsonb NOT NULL,
    PRIMARY KEY (guild_id, position)
);
