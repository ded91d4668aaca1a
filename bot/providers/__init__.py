"""Model providers: what each accepts, and one client for them all."""
