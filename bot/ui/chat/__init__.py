"""The conversation in a channel: history in, a streamed reply out."""
