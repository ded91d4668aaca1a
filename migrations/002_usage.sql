-- Tokens by day (in UTC) and member. `user_id` is 0 for probes, previews and key checks.
CREATE TABLE usage (
    guild_id bigint NOT NULL REFERENCES server_chat_configs ON DELETE CASCADE,
    day date NOT NULL,
    user_id bigint NOT NULL,
    requests bigint NOT NULL,
    prompt bigint NOT NULL,
    completion bigint NOT NULL,
    cached bigint NOT NULL,          -- Of `prompt`.
    repair bigint NOT NULL,          -- Of `prompt` and `completion` together, as are the next two.
    estimated bigint NOT NULL,
    priced bigint NOT NULL,
    dollars double precision NOT NULL,  -- For the priced ones.
    PRIMARY KEY (guild_id, day, user_id)
);
CREATE INDEX usage_by_day ON usage (day);

-- Kept only under OPERATOR_DAILY_TOKENS, and only for the day. It has no parent, so that deleting a
-- server's data does not renew its share of the operator's key.
CREATE TABLE operator_key_usage (
    guild_id bigint NOT NULL,
    day date NOT NULL,
    tokens bigint NOT NULL,
    PRIMARY KEY (guild_id, day)
);
