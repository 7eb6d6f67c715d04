"""Rules that read English narration. They call no model."""
