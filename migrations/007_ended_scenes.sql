-- When each channel's first scene began and its last one ended, by the channel's id. That talk may hold asides.
ALTER TABLE server_chat_configs ADD ended_scenes jsonb NOT NULL DEFAULT '{}';
