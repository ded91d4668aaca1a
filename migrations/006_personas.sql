-- Each member's name and description in the story, by the member's id.
ALTER TABLE server_chat_configs ADD personas jsonb NOT NULL DEFAULT '{}';

-- A character's lines in Discord keep the name that it had then.
ALTER TABLE characters ADD former_names text[] NOT NULL DEFAULT '{}';
-- For the name and then each former one: when it was taken over from another character, or else the epoch.
ALTER TABLE characters ADD named_at timestamptz[] NOT NULL DEFAULT '{epoch}';
