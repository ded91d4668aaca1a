"""Tokenizer families: which one a model uses, its download, and its loader."""
