-- When each channel's last scene ended, by the channel's id. What was said there until then may hold asides.
ALTER TABLE server_chat_configs ADD ended_scenes jsonb NOT NULL DEFAULT '{}';
