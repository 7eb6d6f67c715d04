"""Where jobs are kept: a database, and a folder or a bucket for the videos."""
