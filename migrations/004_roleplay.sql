-- Each channel's scene, by the channel's id. It holds no message.
ALTER TABLE server_chat_configs ADD scenes jsonb NOT NULL DEFAULT '{}';

CREATE TABLE characters (
    guild_id bigint NOT NULL REFERENCES server_chat_configs ON DELETE CASCADE,
    key text NOT NULL,  -- Made from the first name that it had.
    name text NOT NULL,
    nickname text NOT NULL,
    version bigint NOT NULL,
    card bytea NOT NULL,  -- The whole card as JSON. jsonb would change the order of its fields.
    face bytea,
    PRIMARY KEY (guild_id, key)
);

CREATE TABLE lorebooks (
    guild_id bigint NOT NULL REFERENCES server_chat_configs ON DELETE CASCADE,
    key text NOT NULL,
    name text NOT NULL,
    character_key text NOT NULL,  -- Empty if it is for every character.
    entries integer NOT NULL,
    version bigint NOT NULL,
    book bytea NOT NULL,
    PRIMARY KEY (guild_id, key)
);
