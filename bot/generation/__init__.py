"""A server's side of a reply: who may ask, its plan, its conversation, and what is counted."""
