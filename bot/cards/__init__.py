"""Character cards, lorebooks and macros. Pure: no database, Discord or network."""
