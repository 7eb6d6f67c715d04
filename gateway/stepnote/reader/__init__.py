"""The trained reader: an encoder that tags each word of a narration, and its weights."""
