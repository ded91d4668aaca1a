"""From a conversation to checked text: request, output check, retry."""
